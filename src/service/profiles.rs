//! The settings and calibration that each session is scored with.

use std::num::NonZeroUsize;
use std::sync::Arc;

use lru::LruCache;
use seamwatch_model::calibration::BUILT_IN;
use seamwatch_model::settings::Settings;
use seamwatch_model::time::Timestamp;
use tokio::sync::Mutex;

use super::{Result, Service, ServiceError};
use crate::store::SessionRow;

const CACHED: NonZeroUsize = NonZeroUsize::new(256).expect("not zero");

/// Settings that are in the store, so that a session can keep them.
#[derive(Debug, Clone)]
pub struct Profile {
    pub id: Arc<str>,
    pub settings: Arc<Settings>,
}

#[derive(PartialEq, Eq, Hash)]
enum Source {
    Stored(String),
    /// This process's config for an agent, with the calibration of this name and creation time.
    Config {
        agent: String,
        calibration: Option<(String, Timestamp)>,
        history_removed: bool,
    },
}

pub(super) struct Profiles(Mutex<LruCache<Source, Profile>>);

impl Profiles {
    pub fn new() -> Self {
        Self(LruCache::new(CACHED).into())
    }

    async fn get_or(
        &self,
        source: Source,
        load: impl Future<Output = Result<Profile>>,
    ) -> Result<Profile> {
        if let Some(profile) = self.0.lock().await.get(&source) {
            return Ok(profile.clone());
        }
        let profile = load.await?;
        self.0.lock().await.put(source, profile.clone());
        Ok(profile)
    }
}

impl Service {
    /// The profile that the session began with, or for a new session the agent's current one.
    pub(super) async fn profile_of(&self, session: &SessionRow) -> Result<Profile> {
        let Some(id) = &session.settings_id else {
            return self.current_profile(session).await;
        };
        let load = async {
            let settings = self.store.settings(id).await?;
            Ok(Profile { id: id.as_str().into(), settings: settings.into() })
        };
        self.profiles.get_or(Source::Stored(id.clone()), load).await
    }

    pub(super) async fn current_profile(&self, session: &SessionRow) -> Result<Profile> {
        let (agent, history_removed) = (&session.key.agent, session.was_removed);
        let calibration = self.current_calibration(agent).await?;
        let source = Source::Config {
            agent: agent.clone(),
            calibration: calibration.clone(),
            history_removed,
        };
        let load = async {
            let mut settings = Settings { history_removed, ..self.config.settings_for(agent) };
            if let Some((name, _)) = calibration {
                settings.calibration = self.store.calibration(agent, &name).await?;
            }
            let mut tx = self.store.begin().await?;
            let id = tx.put_settings(&settings).await?;
            tx.commit().await?;
            Ok(Profile { id: id.into(), settings: settings.into() })
        };
        self.profiles.get_or(source, load).await
    }

    async fn current_calibration(&self, agent: &str) -> Result<Option<(String, Timestamp)>> {
        let name = self.config.calibration_for(agent);
        if name == Some(BUILT_IN) {
            return Ok(None);
        }
        match (self.store.find_calibration(agent, name).await?, name) {
            (None, Some(name)) => Err(ServiceError::Invalid(format!(
                "the config gives agent {agent:?} the calibration {name:?}, which is not stored"
            ))),
            (found, _) => Ok(found),
        }
    }

    /// Fails if the config names a calibration that the store lacks.
    pub async fn check_calibrations(&self) -> Result<()> {
        for agent in self.config.agents.keys() {
            self.current_calibration(agent).await?;
        }
        Ok(())
    }
}
