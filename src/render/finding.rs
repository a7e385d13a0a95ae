//! One finding in full: its sentence, its counts, its rule, its example and how to replay it.
//!
//! The command at its end runs that example again.

use super::fault_wording::cause_name;
use super::text::{STRONG, Text};
use crate::report::{Finding, Report};
use crate::vocabulary::{Cause, Rule, Verdict};
use crate::words::counted;

impl Report {
    pub(crate) fn show_finding(&self, finding: &Finding, text: &mut Text) {
        text.blank();
        text.styled(STRONG, |text| text.line(&finding.id));
        // With `--all` there are thousands of others, whose bits say enough.
        if finding.verdict == Some(Verdict::Violation) || finding.rule == Some(Rule::NowhereNear) {
            text.labelled("  ", &format!("{}.", self.sentence(finding)));
        }
        let mut facts = vec![counted(finding.count, "case")];
        facts.extend(finding.verdict.map(|verdict| match verdict {
            Verdict::Violation => counted(finding.violations, "violation"),
            verdict => verdict.to_string(),
        }));
        // Its id ends in `split`, which does not explain itself.
        if finding.cause() == Cause::Split {
            facts.push(cause_name(Cause::Split).into());
        }
        facts.extend(finding.max_ulp.map(|ulp| format!("up to {ulp} ULP")));
        facts.extend(finding.blame.map(|blame| format!("points to {}", blame.phrase())));
        match finding.held_alone {
            Some(true) => facts.push("also shows in a shader of its own".into()),
            Some(false) => facts.push("does NOT show in a shader of its own".into()),
            None => {}
        }
        text.wrapped(2, &facts.join("; "));
        if let Some(rule) = finding.rule {
            text.labelled("  rule      ", &format!("{} ({})", rule.text(), rule.section()));
        }
        if let Some(info) = self.probes.get(&finding.probe_id()) {
            for (label, value) in info.marked_lines(finding, &finding.example, &self.device) {
                text.labelled(&format!("  {label:<9} "), &value);
            }
        }
        text.command(2, &self.replay_finding(finding, &finding.example));
    }
}
