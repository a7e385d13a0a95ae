//! Makes the programs that lie just beside one. A test shows where a fold is right, and a fold that
//! matches too much is wrong beside it.

use super::candidates::with_fewer_marks;
use super::forms::Overload;
use super::operators::TypeRule;
use super::program::{Arg, MOST_STEPS, Program, Step};
use crate::lang::Language;

/// Its two neighbours, and its opposite.
fn constants_beside(constant: Arg) -> Vec<Arg> {
    let Arg::Constant(bits, ty) = constant else { return vec![] };
    let opposite =
        ty.scalar.format().map_or(bits.wrapping_neg(), |format| bits ^ format.sign_bit());
    let others = [bits.wrapping_add(1), bits.wrapping_sub(1), opposite];
    others.map(|bits| Arg::Constant(bits & ty.scalar.mask(), ty)).into()
}

/// The program with a step's value in its result too.
fn with_second_use(program: &Program, at: usize, forms: &[&Overload]) -> Option<Program> {
    let args = vec![Arg::Step(program.steps.len() - 1), Arg::Step(at)];
    let keeps_both = |form: &&&Overload| {
        (form.operator().signature == TypeRule::Pair || form.operator().name == "xor")
            && form.args.iter().copied().eq(args.iter().map(|&arg| program.type_of(arg)))
    };
    let mut longer = program.clone();
    longer.push(Step::new(forms.iter().find(keeps_both)?, args.clone()));
    Some(longer)
}

/// With another constant, with a flag less, or with a second use of a step.
pub fn near_misses(program: &Program, forms: &[&Overload], language: Language) -> Vec<Program> {
    let mut all = with_fewer_marks(program);
    for constant in program.constants() {
        all.extend(
            constants_beside(constant).into_iter().map(|other| program.with(constant, other)),
        );
    }
    all.extend((0..program.steps.len() - 1).filter_map(|at| with_second_use(program, at, forms)));
    all.retain(|other| {
        other != program && other.steps.len() <= MOST_STEPS && other.is_valid(language)
    });
    all
}
