//! The hosts that a skill's scripts and commands contact.

use std::collections::HashSet;

use super::{
    Fact, FactKind,
    genre::Genre,
    text_file::{Pattern, TextFile, is_message, pattern},
};

const HOST: &str = r"[A-Za-z0-9][A-Za-z0-9-]*(?:\.[A-Za-z0-9-]+)+";
const PROGRAM: &str = r"\b(?:curl|wget|iwr|irm|Invoke-WebRequest|Invoke-RestMethod|git\s+(?:clone|push|fetch|pull)|pip3?\s+install|npm\s+i(?:nstall)?|(?:deno|uv)\s+run)\s";
const CALL: &str = r"\b(?:(?:requests|httpx|axios|https?|session|client|aiohttp)\.(?:get|post|put|patch|delete|head|request|Get|Post|NewRequest)|urlopen|urlretrieve|Request|fetch|axios|got|WebSocket|DownloadString|DownloadFile|read_csv|Net::HTTP\.\w+|(?:Get|Post)\w*Async)\s*\(";

fn contact() -> &'static Pattern {
    pattern!(r"{PROGRAM}|{CALL}")
}

pub fn add(facts: &mut Vec<Fact>, file: &TextFile) {
    let can_connect = file.genre == Genre::Script
        && pattern!(
            r"{PROGRAM}|{CALL}|\b(?:requests|urllib|httpx|aiohttp|HttpClient|node:https?)\b"
        )
        .is_in(file.text);
    let mut seen = HashSet::new();
    for line in file.lines_with(pattern!(
        r"://|curl |wget |nc |ncat |ssh |scp |rsync |/dev/tcp/|onnect(?:ion)?\(|git@"
    )) {
        let is_code = file.is_code(line.span.start);
        if is_code && is_message(&line.text) {
            continue;
        }

        let mut hosts = Vec::new();
        if is_code || file.genre == Genre::Other {
            add_contacted(&mut hosts, &line.text);
        } else {
            // In prose, a command ends with its code span. Outside one, it must look like a command.
            for (position, part) in line.text.split('`').enumerate() {
                if position % 2 == 1
                    || pattern!(r"\b(?:curl|wget|git clone)\s+(?:-|\w+://)").is_in(part)
                {
                    add_contacted(&mut hosts, part);
                }
            }
        }
        if can_connect {
            // An address at the start of a string is data for some call, and one in the middle is part of a sentence.
            hosts.extend(pattern!(r#"(?:^\s*|[=(,:\[]\s*)f?['"`](?:https?|wss?)://({HOST})|^\s*(?:export )?\w+=(?:https?|wss?)://({HOST})"#).captured_in(&line.text));
        }

        for host in hosts {
            let is_no_contact = pattern!(
                r"^(?:127\.|0\.0\.0\.0|schemas?\.|www\.w3\.org|purl\.org|json-schema\.org)"
            )
            .is_in(host);
            if !is_no_contact && seen.insert(host.to_lowercase()) {
                facts.push(file.fact_at(FactKind::Network, line.span.start, &host.to_lowercase()));
            }
        }
    }
}

fn add_contacted<'a>(hosts: &mut Vec<&'a str>, code: &'a str) {
    if let Some(start) = contact().find(code) {
        hosts.extend(
            pattern!(r"\w://(?:[^\s/@]+@)?({HOST})|\bgit@({HOST}):")
                .captured_in(&code[start.start..]),
        );
    }
    let without_scheme = pattern!(
        r#"\b(?:curl|wget)\s+(?:-[fsSLkq]+\s+)*({HOST})/|\b(?:nc|ncat)\s+(?:-\S+\s+)*({HOST})\s+\d|\b(?:ssh|scp|rsync)\s[^|;]*\w@({HOST})|/dev/tcp/({HOST})|(?:\bconnect|Connection|_connection)\(\(?['"]({HOST})['"](?:,\s*\d|\)\s*$)"#
    );
    hosts.extend(
        without_scheme
            .captured_in(code)
            .filter(|host| !pattern!(r"\.(?:db|sqlite3?|duckdb)$").is_in(host)),
    );
}
