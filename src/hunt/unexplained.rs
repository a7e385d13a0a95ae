//! The programs that failed and have no cause. They keep a hunt from passing, and the first few are saved.

use super::operators::Language;
use super::suspect::Suspect;

const MOST_KEPT: usize = 100;

#[derive(Default)]
pub struct Unexplained {
    /// Those that did not fail again in a shader of their own, and shaders that failed only as a whole.
    pub unconfirmed: u64,
    /// Those for which there was no time.
    pub unsorted: u64,
    kept: Vec<Suspect>,
}

impl Unexplained {
    pub fn add_unconfirmed(&mut self, suspect: Suspect) {
        self.unconfirmed += 1;
        self.keep(suspect);
    }

    pub fn add_unsorted(&mut self, suspect: Suspect) {
        self.unsorted += 1;
        self.keep(suspect);
    }

    fn keep(&mut self, suspect: Suspect) {
        if self.kept.len() < MOST_KEPT {
            self.kept.push(suspect);
        }
    }

    /// A file that `hunt` and `check` take, if there is anything to put in it.
    pub fn file(&self, language: Language) -> Option<String> {
        let function = |(at, suspect): (usize, &Suspect)| {
            let function = suspect.pattern.program.function(language, &format!("failed{at}"));
            format!("\n{}{function}", language.comment(&suspect.note()))
        };
        let functions: String = self.kept.iter().enumerate().map(function).collect();
        (!functions.is_empty()).then(|| language.file(&functions))
    }
}
