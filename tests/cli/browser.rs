//! Headless Chromium, driven through its DevTools pipe so that tests wait for events and not time.
//!
//! Any error in the page's script fails the test, and so does any request for another file.

use crate::support::Folder;
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

/// Chromium reads commands from descriptor 3 and answers on 4. As root it needs its sandbox off.
const LAUNCH: &str = r#"
browser=$(type -P chromium chromium-browser google-chrome | head -1)
[ "$(id -u)" = 0 ] && root=--no-sandbox
exec "$browser" --headless $root "$0" --no-first-run --disable-sync --disable-quic \
    --disable-background-networking --disable-component-update --user-data-dir=browser \
    --host-resolver-rules='MAP * ~NOTFOUND' --no-proxy-server \
    --remote-debugging-pipe about:blank 3<&0 4>&1 </dev/null >/dev/null 2>&1
"#;

/// What a reader can do and see. `after` runs an action and waits until the page has followed it.
const READER: &str = r#"
const shown = (selector) => [...document.querySelectorAll(selector)].filter((each) => each.checkVisibility());
const texts = (selector) => shown(selector).map((each) => each.innerText.replace(/\s+/g, " ").trim());
const named = (selector, text) => shown(selector).find((each) => each.textContent.includes(text));
const after = (action) => new Promise((done, fail) => {
  addEventListener("hashchange", () => setTimeout(done), { once: true });
  setTimeout(() => fail(new Error("the address did not change")), 60000);
  action();
});
"#;

pub struct Browser<'a> {
    folder: &'a Folder,
    process: Child,
    answers: BufReader<ChildStdout>,
    session: Option<Value>,
    commands_sent: u64,
    pages_loaded: u64,
    downloads: u64,
}

impl<'a> Browser<'a> {
    pub fn new(folder: &'a Folder) -> Self {
        Self::launch(folder, "--disable-gpu")
    }

    /// Its adapter is SwiftShader.
    pub fn with_webgpu(folder: &'a Folder) -> Self {
        Self::launch(folder, "--enable-unsafe-webgpu")
    }

    fn launch(folder: &'a Folder, flag: &str) -> Self {
        let mut command = folder.program("bash", "-c");
        command.args([LAUNCH, flag]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = command.spawn().unwrap();
        let answers = BufReader::new(process.stdout.take().unwrap());
        let mut browser = Self {
            folder,
            process,
            answers,
            session: None,
            commands_sent: 0,
            pages_loaded: 0,
            downloads: 0,
        };
        let target = browser.send("Target.createTarget", json!({"url": "about:blank"}));
        let wanted = json!({"targetId": target["targetId"], "flatten": true});
        browser.session = Some(browser.send("Target.attachToTarget", wanted)["sessionId"].take());
        for domain in ["Page", "Runtime", "Network"] {
            browser.send(&format!("{domain}.enable"), json!({}));
        }
        browser.resize(1280, 800);
        // Or else `open` could take the blank page's load for its own.
        browser.eval(
            "new Promise((done) => document.readyState === 'complete' ? done() : (onload = done))",
        );
        browser
    }

    fn receive(&mut self) -> Value {
        let mut bytes = vec![];
        self.answers.read_until(0, &mut bytes).unwrap();
        bytes.pop().expect("Chromium did not answer; harness/test installs it");
        let message: Value = serde_json::from_slice(&bytes).unwrap();
        match message["method"].as_str() {
            Some("Runtime.exceptionThrown") => panic!("{message}"),
            Some("Network.requestWillBeSent") => assert_eq!(message["params"]["type"], "Document"),
            Some("Page.loadEventFired") => self.pages_loaded += 1,
            Some("Browser.downloadProgress") if message["params"]["state"] != "inProgress" => {
                self.downloads += 1;
            }
            _ => {}
        }
        message
    }

    fn send(&mut self, method: &str, params: Value) -> Value {
        self.commands_sent += 1;
        let mut command = json!({"id": self.commands_sent, "method": method, "params": params});
        if let Some(session) = &self.session {
            command["sessionId"] = session.clone();
        }
        write!(self.process.stdin.as_ref().unwrap(), "{command}\0").unwrap();
        loop {
            let mut message = self.receive();
            if message["id"] == self.commands_sent {
                assert!(message["error"].is_null(), "{message}");
                return message["result"].take();
            }
        }
    }

    pub fn resize(&mut self, width: u32, height: u32) {
        let screen =
            json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false});
        self.send("Emulation.setDeviceMetricsOverride", screen);
    }

    /// Loads `page.html` afresh, as someone would who was sent a link that ends in `fragment`.
    pub fn open(&mut self, fragment: &str) {
        // A query of its own keeps this from being a mere move within the open page.
        let path = self.folder.path("page.html");
        let url = format!("file://{}?{}{fragment}", path.display(), self.commands_sent);
        let loaded = self.pages_loaded;
        self.send("Page.navigate", json!({"url": url}));
        while self.pages_loaded == loaded {
            self.receive();
        }
        self.eval("started");
    }

    #[track_caller]
    pub fn eval(&mut self, expression: &str) -> Value {
        let script = json!({
            "expression": format!("{{ {READER} {expression} }}"),
            "awaitPromise": true,
            "returnByValue": true,
        });
        let mut answer = self.send("Runtime.evaluate", script);
        assert!(answer["exceptionDetails"].is_null(), "{expression}: {answer}");
        answer["result"]["value"].take()
    }

    /// The text of each visible element that a selector finds.
    #[track_caller]
    pub fn texts(&mut self, selector: &str) -> Vec<String> {
        serde_json::from_value(self.eval(&format!("texts({})", json!(selector)))).unwrap()
    }

    #[track_caller]
    pub fn text(&mut self, selector: &str) -> String {
        self.texts(selector).join("\n")
    }

    /// Clicks the first visible match that holds `text`, which must change the address.
    #[track_caller]
    pub fn click(&mut self, selector: &str, text: &str) {
        self.eval(&format!("after(() => named({}, {}).click())", json!(selector), json!(text)));
    }

    #[track_caller]
    pub fn choose(&mut self, id: &str, value: &str) {
        let select = format!("document.getElementById({})", json!(id));
        let change = format!("{select}.dispatchEvent(new Event('change'))");
        self.eval(&format!("{select}.value = {}; after(() => {change})", json!(value)));
    }

    /// Types into the search box, one key at a time.
    pub fn search(&mut self, text: &str) {
        self.eval("shown('#find')[0].select(); shown('#find')[0].focus()");
        for key in text.chars() {
            self.send("Input.insertText", json!({"text": key}));
        }
    }

    /// Presses Shift and Tab, as a keyboard would.
    pub fn tab_back(&mut self) {
        for kind in ["rawKeyDown", "keyUp"] {
            let key =
                json!({"type": kind, "key": "Tab", "windowsVirtualKeyCode": 9, "modifiers": 8});
            self.send("Input.dispatchKeyEvent", key);
        }
    }

    /// Clicks a link, and returns the name of the file that this saves in the folder.
    pub fn download(&mut self, id: &str) -> String {
        let path = self.folder.path("");
        let wanted = json!({"behavior": "allow", "downloadPath": path, "eventsEnabled": true});
        self.send("Browser.setDownloadBehavior", wanted);
        let link = format!("document.getElementById({})", json!(id));
        let finished = self.downloads;
        let name = self.eval(&format!("{link}.click(); {link}.download"));
        while self.downloads == finished {
            self.receive();
        }
        name.as_str().unwrap().into()
    }

    pub fn back(&mut self) {
        self.eval("after(() => history.back())");
    }

    pub fn fragment(&mut self) -> String {
        self.eval("location.hash").as_str().unwrap().into()
    }
}

impl Drop for Browser<'_> {
    /// Chromium exits when its pipe closes.
    fn drop(&mut self) {
        drop(self.process.stdin.take());
        let _ = self.process.wait();
    }
}
