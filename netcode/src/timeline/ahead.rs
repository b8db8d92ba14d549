//! Run-ahead: worlds past the head that only the view sees. Nothing that happens in them is told.

use retick::engine::Mode;
use retick::{Game, Misuse, World};

use super::predict::guess_record;
use super::{Predictor, Timeline};

impl<G: Game> Timeline<G> {
    /// The last two worlds of the run-ahead, while there is one.
    #[inline]
    pub fn ahead(&self) -> Option<&[World; 2]> {
        self.ahead.as_deref()
    }

    /// Runs `ticks` past the head on the inputs that are waiting out their delay.
    pub fn run_ahead(&mut self, predictor: &dyn Predictor<G>, ticks: u32) -> Result<(), Misuse> {
        if ticks == 0 {
            self.ahead = None;
            return Ok(());
        }
        let head = self.history.world(self.head);
        let [before, last] =
            &mut **self.ahead.get_or_insert_with(|| Box::new([head.clone(), head.clone()]));
        last.copy_from(head);
        for tick in (1..=ticks).map(|ahead| self.head + ahead) {
            if tick == self.head + ticks {
                before.copy_from(last);
            }
            let guessed =
                guess_record(predictor, self.runner.game(), &self.log, tick, &mut self.scratch);
            self.runner.step(last, &self.scratch, Mode::Predicted { guessed, held: None })?;
        }
        Ok(())
    }
}
