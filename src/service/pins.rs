//! The pins in force, their promotion and dismissal, and the briefing.

use seamwatch_analysis::Analyzer;
use seamwatch_model::event::{Event, Payload, Pin, SessionKey};
use seamwatch_model::recommendation::Briefing;
use seamwatch_model::settings::{Prose, Settings};
use seamwatch_model::survival::{BriefedPins, StandingPin};
use seamwatch_sources::events::Batch;

use super::ingest::IngestOptions;
use super::{Result, Service, ServiceError};

impl Service {
    /// The pins in force, suggested ones last.
    pub async fn pins(&self, key: &SessionKey) -> Result<Vec<StandingPin>> {
        self.read_analysis(key, listed_pins).await
    }

    /// Makes a suggested pin one that alerts. It does so by appending a `pin` event, so that a
    /// replay of the log comes to the same result.
    pub async fn promote_pin(&self, key: &SessionKey, pin_key: &str) -> Result<StandingPin> {
        let pins = self.pins(key).await?;
        let standing = pins.into_iter().find(|pin| pin.key == pin_key);
        let standing = standing.ok_or(ServiceError::NotFound("pin"))?;
        if standing.suggested {
            let StandingPin { key: pin_key, text, rationale, forbid, .. } = standing.clone();
            let pin = Pin { key: pin_key, text: Some(text), rationale, forbid, ..Pin::default() };
            self.send_pin(key, pin).await?;
        }
        Ok(StandingPin {
            suggested: false,
            reloaded: false,
            turn: None,
            later: Vec::new(),
            ..standing
        })
    }

    /// Retires a suggested pin for good. One that is gone already needs nothing.
    pub async fn dismiss_pin(&self, key: &SessionKey, pin_key: &str) -> Result<()> {
        match self.pins(key).await?.into_iter().find(|pin| pin.key == pin_key) {
            Some(pin) if pin.suggested => {
                self.send_pin(key, Pin { key: pin.key, retired: true, ..Pin::default() }).await
            }
            Some(_) => Err(ServiceError::Conflict("that pin has been promoted since".to_owned())),
            None => Ok(()),
        }
    }

    async fn send_pin(&self, key: &SessionKey, pin: Pin) -> Result<()> {
        let events = vec![Event::new(key.clone(), Payload::Pin(pin))];
        self.ingest(Batch { events, warnings: Vec::new() }, IngestOptions::default()).await?;
        Ok(())
    }

    /// `budget` can only lower the config's.
    pub async fn briefing(
        &self,
        key: &SessionKey,
        pins: BriefedPins,
        budget: Option<usize>,
    ) -> Result<Briefing> {
        self.read_analysis(key, move |analyzer, settings| {
            let mut settings = settings.clone();
            settings.text_budget.0 = settings.text_budget.0.min(budget.unwrap_or(usize::MAX));
            match pins {
                BriefedPins::Doubtful => analyzer.briefing(&settings),
                BriefedPins::All => analyzer.full_briefing(&settings),
            }
        })
        .await
    }
}

fn listed_pins(analyzer: &Analyzer, settings: &Settings) -> Vec<StandingPin> {
    let mut pins = analyzer.pins();
    if settings.prose == Prose::Hash {
        // Hashes say nothing to an agent or a person. Only the config's pins have their words.
        let has_words = |pin: &StandingPin| {
            let mut own = settings.pins.iter();
            own.any(|own| own.key == pin.key && own.text.as_ref() == Some(&pin.text))
        };
        for pin in pins.iter_mut().filter(|pin| !has_words(pin)) {
            pin.text.clear();
            pin.rationale = None;
        }
    }
    pins
}
