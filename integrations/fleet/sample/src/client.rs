//! A matchmaker's side of the control calls.

use std::time::Duration;

use serde_json::Value;
use ureq::Agent;
use ureq::http::Request;

/// One server's control address, with its key.
pub struct Control {
    agent: Agent,
    address: String,
    key: String,
}

impl Control {
    /// `address` is a host and a port.
    pub fn new(address: impl ToString, key: &str) -> Self {
        let config = Agent::config_builder().proxy(None).http_status_as_error(false);
        let agent = config.timeout_global(Some(Duration::from_secs(20))).build().into();
        Self {
            agent,
            address: address.to_string(),
            key: key.trim_start_matches('\u{feff}').trim().to_owned(),
        }
    }

    /// Gives the answer's status and its bytes.
    ///
    /// # Errors
    /// If there is no answer.
    pub fn call(
        &self,
        method: &str,
        path: &str,
        body: &str,
    ) -> Result<(u16, Vec<u8>), ureq::Error> {
        let request = Request::builder()
            .method(method)
            .uri(format!("http://{}{path}", self.address))
            .header("Authorization", format!("Bearer {}", self.key));
        let mut answer = self.agent.run(request.body(body)?)?;
        Ok((answer.status().as_u16(), answer.body_mut().read_to_vec()?))
    }

    /// Orders a match, and gives its address and tokens.
    ///
    /// # Errors
    /// If the server does not make one.
    pub fn order(&self, order: &Value) -> Result<Value, Box<dyn std::error::Error>> {
        match self.call("POST", "/matches", &order.to_string())? {
            (201, tickets) => Ok(serde_json::from_slice(&tickets)?),
            (status, why) => Err(format!("{status}: {}", String::from_utf8_lossy(&why)).into()),
        }
    }
}
