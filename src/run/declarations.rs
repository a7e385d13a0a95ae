//! Checks a user's `@rewrite` notes against the reference.

use crate::error::Result;
use crate::eval::Evaluator;
use crate::float::{Class, Scalar, Value};
use crate::ir::Case;
use crate::operands::{complexity, edge_cases, generator, random_cases};
use crate::probe::{Entry, Probe};
use crate::report::FalseNote;
use crate::words::join;

/// Each note whose two forms differ in value on operands of no class that it names.
pub fn false_notes(entry: &Entry, probe: &Probe) -> Result<Vec<FalseNote>> {
    let mut found = vec![];
    let result = probe.result();
    for rewrite in entry.rewrites.iter().filter(|rewrite| rewrite.is_declared) {
        let to = entry.rewritten(rewrite, probe.ty)?;
        let forms = [probe, &to].map(Evaluator::ieee);
        let is_witness = |case: &Case| {
            let [from, to] = forms.each_ref().map(|form| form.evaluate(case));
            let is_nan = |bits| result.scalar.is_nan(bits);
            let class = |(ty, &bits): (Scalar, _)| Some(Class::of(ty.format()?, bits));
            let mut classes = probe.inputs().zip(case).filter_map(class);
            (0..result.lanes)
                .any(|lane| from[lane] != to[lane] && !(is_nan(from[lane]) && is_nan(to[lane])))
                && !classes.any(|class| rewrite.differs.contains(&class))
        };
        let cases = [edge_cases(probe, 2800), random_cases(probe, &mut generator(0, "notes"), 256)]
            .concat();
        let Some(case) =
            cases.into_iter().filter(is_witness).min_by_key(|case| complexity(probe, case))
        else {
            continue;
        };
        found.push(FalseNote {
            probe: probe.id(),
            to: to.name.clone(),
            declared: if rewrite.differs.is_empty() {
                "none".into()
            } else {
                join(&rewrite.differs, ",")
            },
            operands: probe.hex_operands(&case),
            results: forms.map(|form| Value { ty: result, lanes: form.evaluate(&case) }.hex()),
        });
    }
    Ok(found)
}
