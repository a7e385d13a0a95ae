//! This file drives one tab of a browser, through the DevTools protocol on a pipe.

use super::launch;
use crate::device::Fault;
use crate::error::cannot_run;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, PipeReader, PipeWriter, Write};
use std::path::Path;
use std::process::Child;

/// WebGPU needs a secure origin. The request for it is answered here, and never sent. A file would
/// do too, but a browser from Snap or Flatpak cannot see ours.
const ADDRESS: &str = "https://foldcheck.invalid/";

pub struct Tab {
    browser: Child,
    commands: PipeWriter,
    replies: BufReader<PipeReader>,
    session: Option<Value>,
    sent: u64,
    page: String,
}

impl Tab {
    /// Returns once the page's script has made `ready` true.
    pub fn open(program: &Path, home: &Path, page: &str, ready: &str) -> Result<Self, Fault> {
        let (browser, commands, replies) = launch::start(program, home).map_err(|error| {
            Fault::Fatal(cannot_run!("cannot start {}: {error}", program.display()))
        })?;
        let replies = BufReader::new(replies);
        let page = BASE64_STANDARD.encode(page);
        let mut tab = Self { browser, commands, replies, session: None, sent: 0, page };
        let target = tab.call("Target.createTarget", json!({"url": "about:blank"}))?;
        let wanted = json!({"targetId": target["targetId"], "flatten": true});
        tab.session = Some(tab.call("Target.attachToTarget", wanted)?["sessionId"].take());
        tab.call("Inspector.enable", json!({}))?;
        tab.call("Fetch.enable", json!({}))?;
        tab.call("Page.navigate", json!({"url": ADDRESS}))?;
        while tab.evaluate(ready)? != true {
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
        Ok(tab)
    }

    fn send(&mut self, method: &str, params: Value) -> Result<u64, Fault> {
        self.sent += 1;
        let mut command = json!({"id": self.sent, "method": method, "params": params});
        if let Some(session) = &self.session {
            command["sessionId"] = session.clone();
        }
        let written = self.commands.write_all(format!("{command}\0").as_bytes());
        written.map(|()| self.sent).map_err(|_| self.death())
    }

    fn death(&mut self) -> Fault {
        let _ = self.browser.kill();
        let status = self.browser.wait().map_or("no status".into(), |status| status.to_string());
        Fault::crash(format!("the browser ended with {status}"))
    }

    fn call(&mut self, method: &str, params: Value) -> Result<Value, Fault> {
        let id = self.send(method, params)?;
        loop {
            let mut bytes = vec![];
            let _ = self.replies.read_until(0, &mut bytes);
            bytes.pop();
            let mut message: Value = serde_json::from_slice(&bytes).map_err(|_| self.death())?;
            match message["method"].as_str() {
                Some("Inspector.targetCrashed") => return Err(Fault::crash("the tab crashed")),
                Some("Fetch.requestPaused") => {
                    let answer = json!({
                        "requestId": message["params"]["requestId"],
                        "responseCode": 200,
                        "responseHeaders": [{"name": "Content-Type", "value": "text/html"}],
                        "body": self.page,
                    });
                    self.send("Fetch.fulfillRequest", answer)?;
                }
                None if message["id"] == id => {
                    return match message["error"]["message"].as_str() {
                        Some(why) => Err(Fault::crash(why)),
                        None => Ok(message["result"].take()),
                    };
                }
                _ => {}
            }
        }
    }

    /// The value of an expression, once its promise is kept. `Null` if it throws.
    pub fn evaluate(&mut self, expression: &str) -> Result<Value, Fault> {
        let script = json!({"expression": expression, "awaitPromise": true, "returnByValue": true});
        Ok(self.call("Runtime.evaluate", script)?["result"]["value"].take())
    }
}

impl Drop for Tab {
    fn drop(&mut self) {
        self.death();
    }
}
