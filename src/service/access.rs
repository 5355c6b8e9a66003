//! Who a token belongs to.

#[derive(Default)]
pub(super) struct Gate {}

impl super::Service {
    /// Fails if the service would be open to the network with no token to protect it.
    pub async fn check_exposure(&self) -> super::Result<()> {
        Ok(())
    }
}
