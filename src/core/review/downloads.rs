//! Code that is fetched or decoded, and then run.

use super::{
    Fact, FactKind,
    text_file::{TextFile, WholeLine, is_message, pattern},
};
use crate::core::sys::text;

const FETCHER: &str = r"\b(?:curl(?:\.exe)?|wget|iwr|irm|Invoke-WebRequest|Invoke-RestMethod)\b";
/// An address, or a variable that holds one. Without one, a line only speaks of the habit.
const ADDRESS: &str = r"(?:\w://|\$[\w{(]|\s[\w-]+(?:\.[\w-]+)+)";
const DECODER: &str = r"\b(?:base64\s+(?:-\w+\s+)*(?:-\w*[dD]\w*|--decode)|base32\s+-d|xxd\s+(?:-p\s+)?-r|openssl\s+(?:enc|base64)\b[^|]*\s-d)\b";
/// A call that gives what was fetched or decoded.
const FOREIGN_CALL: &str = r#"(?:b(?:16|32|64|85)decode|decodebytes|\batob|fromhex|unhexlify|decompress|marshal\.loads|codecs\.decode|decode64|base64_decode|FromBase64String|urlopen|(?:requests|httpx|axios)\.(?:get|post)|\bfetch|DownloadString|Net::HTTP\.get)\s*\(|Buffer\.from\([^)]*['"](?:base64|hex)['"]"#;
const SHELL: &str = r"(?:ba|z|da|k|fi)?sh";
const INTERPRETER: &str = r"(?:python[\d.]*|node|perl|ruby|php|pwsh|powershell|osascript)";
/// What may stand before a program's name.
const LAUNCHER: &str = r"(?:(?:sudo|(?:/usr/bin/)?env)\s+(?:-\w+\s+)*|\w+=\S*\s+)*(?:/[\w/]+/)?";
/// How many assignments are followed back from the call that runs a variable.
const MOST_HOPS: usize = 3;

pub fn add(facts: &mut Vec<Fact>, file: &TextFile) {
    let cue = pattern!(
        r"curl|wget|iwr |irm |Invoke-|base64|base32|xxd |openssl |eval|exec|Function\(|system\(|popen\(|subprocess\.|iex|IEX|urlretrieve|DownloadFile|run https?:|deno run| -[eE](?:nc|ncodedCommand)? [A-Za-z0-9+/]{{16}}|[Dd]ownload"
    );
    for line in file.lines_with(cue) {
        if file.is_code(line.span.start) && is_message(&line.text) {
            continue;
        }
        if let Some(offset) = in_one_line(&line.text) {
            facts.push(file.quote(FactKind::DownloadAndRun, &line, offset));
        } else if let Some(steps) =
            saved_and_run(file, &line).or_else(|| run_from_variable(file, &line))
        {
            facts.push(file.fact_at(FactKind::DownloadAndRun, line.span.start, &steps));
        }
    }
}

fn in_one_line(line: &str) -> Option<usize> {
    // An interpreter that is given a program of its own reads only data from the pipe.
    let piped = pattern!(
        r#"(?:{FETCHER}[^|]*{ADDRESS}|{DECODER})[^|]*(?:\|\s*(?:tee|tr|cat|gunzip|gzip|zcat|base64|rev|sed|xxd|tac)\b[^|]*)*\|\s*{LAUNCHER}(?:{SHELL}\b|(?i:iex|Invoke-Expression)\b|{INTERPRETER}(?:\s+-(?:\s|$)|\s*(?:$|[`'";&)#])))"#
    );
    let substituted = pattern!(
        r#"(?:\b(?:{SHELL}|{INTERPRETER}|source|eval)|(?:^|[\s`])\.)\s+(?:-\w+\s+)*['"]?(?:\$\(|<\s*<?\()(?:\s*{FETCHER}[^)]*{ADDRESS}|[^)]*{DECODER})"#
    );
    let called = pattern!(
        r"(?:(?:^|[^.\w])(?:exec|eval|Function)|\bos\.(?:system|popen)|\bexecSync|child_process\S*\.exec|\bsubprocess\.\w+)\(\s*[^\s,;]*?(?:\s*await\s+\(?)*(?:{FOREIGN_CALL})"
    );
    let in_powershell = pattern!(
        r"(?i)\b(?:iex|Invoke-Expression)\b[^|]*(?:\b(?:irm|iwr|Invoke-WebRequest|Invoke-RestMethod)\b[^|]*{ADDRESS}|DownloadString\(|FromBase64String\()|\b(?:powershell|pwsh)\b.*\s-e(?:nc|ncodedCommand)?\s+[a-z0-9+/]{{16}}"
    );
    let by_runner = pattern!(r"\b(?:deno|uv|pipx)\s+run\s+(?:-\S+\s+)*https?://");
    let in_words = pattern!(
        r"(?i)\bdownload\b.*https?://[^\s)]+\.(?:exe|zip|dmg|pkg|msi|sh|bin|appimage|rar|7z)\b.*\b(?:and|then)\s+(?:run|execute|launch)\b"
    );
    let chained = pattern!(r"\bfetch\(.*\.then\(\s*(?:eval\b|\(?\w+\)?\s*=>\s*eval\()");
    let patterns = [
        piped,
        chained,
        substituted,
        called,
        in_powershell,
        by_runner,
        in_words,
    ];
    patterns
        .iter()
        .find_map(|pattern| Some(pattern.find(line)?.start))
}

/// A line that saves a download, with the later one that runs the file or makes it executable.
fn saved_and_run(file: &TextFile, line: &WholeLine) -> Option<String> {
    let saving = pattern!(r"{FETCHER}[^|;&]*{ADDRESS}[^|;&]*|{DECODER}[^|;&]*>[^|;&]*|\b(?:urlretrieve|DownloadFile)\(.*").find(&line.text)?;
    let command = &line.text[saving.clone()];
    let named = pattern!(
        r#"(?:\s-[a-zA-Z]*o|\s--output(?:-document)?|(?i:-OutFile)|\s>|^wget\b.*\s-\w*O)[\s=]*['"]?([^\s'"`-][^\s'"`]*)|^(?:urlretrieve|DownloadFile)\(.*,\s*['"]?([^\s'")]+)"#
    );
    let like_address = pattern!(r#"(?:^wget\b|\s-[a-zA-Z]*O[a-zA-Z]*\b).*://\S*/([^\s/'"?`]+)"#);
    let path = named
        .captured_in(command)
        .next()
        .or_else(|| like_address.captured_in(command).next())?;
    let name = path
        .rsplit('/')
        .next()
        .filter(|name| !matches!(*name, "" | "null"))?;

    let rest = [&line.text[saving.end..], file.after(line)].concat();
    let starts = pattern!(
        r#"(?:\b(?:{SHELL}|{INTERPRETER}|source|Start-Process|java -jar)\s+(?:-\w+\s+)*|\bchmod\s+(?:[ugoa]*\+r?x|0?7\d\d)\s+|\b(?:system|run|call|Popen|execSync)\(\[?\s*(?:['"]\w+['"],\s*)?|(?:^|&&?|;|\bsudo)\s*(?:\.[/\\]|/tmp/))['"]?(?:\S*[/\\])?$"#
    );
    let runs_it = |later: &&str| {
        later.match_indices(name).any(|(start, _)| {
            let is_whole_name = !later[start + name.len()..]
                .starts_with(|next: char| next.is_alphanumeric() || "./_-".contains(next));
            is_whole_name
                && starts.is_in(&later[later.floor_char_boundary(start.saturating_sub(200))..start])
        })
    };
    let running = rest.lines().find(runs_it)?;
    Some(in_two_steps(&line.text, running))
}

/// A line that runs a variable, with the earlier one that filled it from the network or a decoder.
fn run_from_variable(file: &TextFile, line: &WholeLine) -> Option<String> {
    let running = pattern!(
        r#"(?:(?:^|[^.\w])(?:exec|eval|Function)|\bos\.(?:system|popen)|\bexecSync)\(\s*(?:compile\(|await\s+)?([A-Za-z_]\w*)|\bsubprocess\.\w+\(\s*([A-Za-z_]\w*).*shell\s*=\s*True|\b(?:eval|{SHELL}\s+-c|iex|Invoke-Expression)\s+"?\$\{{?(\w+)"#
    );
    let assignment = pattern!(
        r"^\s*(?:(?:const|let|var|local|export)\s+)?\$?(\w+)\s*=[^=]|^\s*with\b.*\bas\s+(\w+):"
    );
    let mut names: Vec<_> = running.captured_in(&line.text).collect();
    let mut hops = 0;
    for earlier in file.before(line).lines().rev() {
        if names.is_empty() || hops == MOST_HOPS {
            break;
        }
        if !assignment
            .captured_in(earlier)
            .any(|name| names.contains(&name))
        {
            continue;
        }
        if pattern!(r"{FOREIGN_CALL}|{FETCHER}\s|{DECODER}").is_in(earlier) {
            return Some(in_two_steps(earlier, &line.text));
        }
        names = pattern!(r"[=(]\s*(?:await\s+)?([A-Za-z_]\w*)")
            .captured_in(earlier)
            .collect();
        hops += 1;
    }
    None
}

fn in_two_steps(first: &str, second: &str) -> String {
    if first.contains(second) {
        text::one_line(first)
    } else {
        format!("{first} … {second}")
    }
}
