//! Telling a lasting correction or rule from the rest of what a person types. The rules are for English.

use crate::core::sys::text::{self, regex};

/// A sentence this long is pasted, not typed.
const LONGEST: usize = 400;

#[derive(Debug, Clone, PartialEq)]
pub struct Remark {
    /// As a learning.
    pub text: String,
    /// As it was typed.
    pub quote: String,
}

/// What the person wrote in their own words: no code, quotation, log or text that the agent added.
pub fn own_words(said: &str) -> String {
    let said = text::with_lf(&said[..said.floor_char_boundary(32 << 10)]);
    let mut said =
        regex!(r"(?s)```.*?(?:```|\z)|~~~.*?(?:~~~|\z)|\x22{3}.*?\x22{3}").replace_all(&said, "\n\n").into_owned();
    while let Some(tag) = regex!(r"(?m)^\s*<([a-z]+[_-][\w-]+|skill|context|instructions)[^>]*>").captures(&said) {
        let (start, closer) = (tag.get_match().start(), format!("</{}>", &tag[1]));
        let end = said[start..].find(&closer).map_or(said.len(), |at| start + at + closer.len());
        said.replace_range(start..end, "\n");
    }
    let pasted = regex!(
        r#"(?xi)^(?:\s*(?:>|//|/\*|\#|\$\ |\||@@|--\ |<|at\ \S+\(|\[?\d{4}-\d\d-\d\d|\[\w+\]|(?:npm\ )?(?:warn(?:ing)?|err(?:or)?|fatal|info|debug|hint|help|panic|fail(?:ed)?)\b[\[:!]|\S+\.\w+:\d+)
          |(?:\ {4}|\t)\s*[^\s*-] | [+-][^\s]) | [;{}]\s*$ | (?-i:^(?:WARN|ERROR|INFO)\b)"#
    );
    let introduces = regex!(
        r"(?i)\b(?:says?|said|reads|wrote|log|output|error|message|docs?|readme|excerpt|snippet|text|comment|review|translate|summari[sz]e|proofread|add (?:this|these|the following))\b[^.!?]*:\s*$"
    );
    let own = said.lines().scan(false, |quoting, line| {
        let kept = if *quoting || pasted.is_match(line) { "" } else { line };
        *quoting = introduces.is_match(line) || *quoting && !line.trim().is_empty();
        Some(kept)
    });
    own.collect::<Vec<_>>().join("\n").trim().to_owned()
}

fn sentences(line: &str) -> Vec<&str> {
    let line = line.trim().trim_start_matches(['-', '*', '•']).trim_start();
    let (mut found, mut start) = (Vec::new(), 0);
    for end in regex!(r#"`[^`]*`|"[^"]*"|(?i:\b(?:e\.g|i\.e|etc|vs)\.)|[.!?]+(?:\s+|$)"#)
        .find_iter(line)
        .filter(|end| end.as_str().starts_with(['.', '!', '?']))
    {
        found.push(line[start..end.end()].trim());
        start = end.end();
    }
    found.push(line[start..].trim());
    found.into_iter().filter(|sentence| !sentence.is_empty()).collect()
}

struct Sentence<'a> {
    typed: &'a str,
    /// Without the interjections in front.
    core: &'a str,
    /// The core in lower case, with code and quotations blanked.
    plain: String,
    /// It opens by saying that the agent was wrong.
    objects: bool,
}

impl<'a> Sentence<'a> {
    fn new(typed: &'a str) -> Self {
        let lead = regex!(
            r"(?xi)^(?:(?:no+|nope|nah|wrong|incorrect|not\ quite|not\ like\ that|again|stop|wait|ugh|argh|hm+|oh|hey|ok(?:ay)?|right|yes|yeah|good|great|nice|thanks|
                looks\ good|close|almost|sorry|fyi|note|reminder|nit|heads\ up|one\ more\ thing|that['’]?s\ (?:wrong|not\ right|incorrect))\s*[,.:;!—–-]+\s*
              |(?:actually|also|and|but|so|please|pls|btw|by\ the\ way|just\ so\ you\ know|seriously)\b[\s,:]*
              |(?:no|nope|ugh|ok|fyi)\s+(?<bare>we|i|use|don['’]?t|never|always|stop|you)\b|\d+[.)]\s+)"
        );
        let mut core = typed;
        while let Some(found) = lead.captures(core) {
            core = &core[found.name("bare").map_or(found[0].len(), |word| word.start())..];
        }
        let lower = typed.to_lowercase().replace('’', "'");
        let objects = regex!(r"^(?:no+\b|nope|nah|wrong|incorrect|not (?:quite|like)|again\b|ugh|that'?s (?:wrong|not|incorrect)|you (?:keep|did it again|forgot|used|always))").is_match(&lower);
        let plain = regex!(r#"`[^`]*`|"[^"]*"|“[^”]*”|\B'[^']{12,}'\B"#)
            .replace_all(core, "things")
            .to_lowercase()
            .replace('’', "'");
        Self { typed, core, plain, objects }
    }

    /// It limits itself, and what stands beside it, to the task at hand.
    fn is_passing(&self) -> bool {
        regex!(
            r"(?x)\b(?:for\ now|right\ now|for\ the\ (?:moment|time\ being|demo)|(?:this|just)\ once|this\ (?:one\ )?time|today|tonight|tomorrow|temporar\w+|one-off|yet|
              just\ (?:here|for\ this|this)|(?:for|in|on)\ this\ (?:one|pr|commit|case|task|run|session|change|ticket|function|line|spot|branch|draft|prototype)|
              until\ (?:i|we)|while\ (?:i|we)|at\ the\ moment|in\ a\ (?:sec|minute)|quick(?:ly)?\ (?:hack|test)|this\ (?:week|sprint))\b"
        )
        .is_match(&self.plain)
    }

    fn says_it_lasts(&self) -> bool {
        regex!(
            r"(?x)\b(?:from\ (?:now|here)\ on|(?:going|moving)\ forward|in\ (?:the\ )?future|for\ (?:the\ )?future|henceforth|next\ time|as\ a\ (?:general\ )?rule|rule\ of\ thumb|
              (?:house|team|general|hard|ground)\ (?:rule|style)|make\ (?:it|that)\ a\ (?:habit|rule)|no\ exceptions|without\ exception|under\ no\ circumstances|ever\ again|
              i(?:'ve|\ have|\ already)?\ (?:told|asked)\ you|(?:as|like)\ i(?:'ve)?\ (?:said|keep\ saying)|i\ keep\ telling|how\ many\ times|for\ the\ (?:last|\w+th|third|second)\ time)\b"
        )
        .is_match(&self.plain)
    }

    /// A question, a report or an idiom, though it may hold a rule's words.
    fn is_talk(&self) -> bool {
        let is_polite_rule = regex!(r"^(?:can|could|would|will) you (?:please )?(?:always|never|stop|quit)\b")
            .is_match(&self.plain)
            || self.says_it_lasts() && regex!(r"^(?:can|could|would|will) you|^how many").is_match(&self.plain);
        let asks = self.typed.ends_with('?') || regex!(r"^(?:why|what|how (?:do|does|come|can)|which|who|where (?:is|do)|is (?:it|there)|are (?:we|there)|(?:should|do|does|did|can) (?:we|i|it|you|this))\b").is_match(&self.plain);
        let idiom = regex!(
            r"(?x)^(?:never\ ?mind|never\ (?:seen|heard|thought|used|had|saw|knew|been|got|happened|tried|worked|say\ never)|always\ (?:fails|happy|good|nice|the|a|an|been|has|wanted|fun)|
                (?:don'?t|do\ not)\ (?:worry|know|think|care|bother|mind|understand|see|get\ me|sweat|panic|stop|remember)|no\ (?:idea|worries|problem|rush|need|thanks|luck|more\ questions)|
                remember\ (?:when|how|what|the)|maybe|perhaps|i\ (?:wonder|guess|never|always|usually|remember|thought|don't\ (?:know|think|remember))|not\ sure|if\ only)\b
             |\b(?:say|says|said|claims?|suggest(?:s|ed)|recommends?|mentions|told\ me|according\ to|used\ to|complains|warns|thinks)\b"
        );
        asks && !is_polite_rule || idiom.is_match(&self.plain) && !self.says_it_lasts()
    }

    fn is_rule(&self, after_objection: bool) -> bool {
        let plain = self.plain.as_str();
        if self.typed.len() > LONGEST || plain.split_whitespace().count() < 3 || self.is_talk() {
            return false;
        }
        let scoped = regex!(r"\b(?:(?:in|for|on|across|throughout) (?:this|our|the whole|the entire|my) (?:project|repo|repository|codebase|code base|team|company|org|monorepo|shop|workspace)s?|around here|everywhere|anywhere|by default|across the board|at all times)\b").is_match(plain);
        let is_specific = regex!(r"\b(?:line \d+|(?:this|that) (?:file|function|method|test|variable|line|one|class|button|page|bug|loop|query|error)|the other|i meant|let'?s|now)\b|\bthere\W*$").is_match(plain);
        let orders = regex!(
            r"(?x)(?:^|[,:;—–]\ ?|\ -\ |\band\ )(?:please\ |just\ |only\ )?(?:use|put|keep|write|run|add|name|prefix|make\ sure|ensure|include|wrap|store|ask|check|call|import|log|return|
              format|follow|stick|start|end|place|prefer|avoid|don'?t|do\ not|never|always|update|commit|test|leave|give|answer|reply|respond|tell|show|mention|document|validate|squash|
              rebase|bump|pin|sort|treat|go\ through|default\ to|no|be|explain|cite|link|tag|open|create|indent|spell|set|pass|throw|raise|handle|mark|sign|skip)\b"
        )
        .is_match(plain);
        let obliges = regex!(r"\b(?:should(?:n't)?|must(?:n't)?|ha(?:s|ve) to|needs? to|ought to|belongs?|go(?:es)? (?:in|into|under|through)|lives? (?:in|under|next)|(?:is|are) (?:not allowed|banned|forbidden|required|mandatory|off[ -]limits|deprecated))\b").is_match(plain);
        let contrasts =
            regex!(r"(?:,|\band|—|-) (?:not|never)\b|\b(?:instead|rather than|over)\b|\bnot \w+(?: \w+)?\W*$")
                .is_match(plain);
        let is_general = regex!(r"^(?:all|every|each|any|new|our|no) |^(?:[\w/.-]+ ){0,3}?[a-z]+[^s\Wiu]s (?:should|must|ha[vs]e|need|belong|go|live|are|get|use|always|never)\b").is_match(plain) && !regex!(r"^(?:the|these|those|this|that|it|they|my|both)\b").is_match(plain);
        let absolute = regex!(
            r"(?x)(?:^|[,:;—–]\ ?|\ -\ |\b(?:and|but|so|please|to|you\ please|can\ you|could\ you)\ )(?:always|never)\ (?:ever\ )?[a-z]*(?:[^sd\W]|ss|[^e]d|eed)\b
              |\b(?:should|must|shall)\ (?:always|never|only\ ever|not\ ever)\b|\b(?:don'?t|do\ not)\ ever\b|\bwe\ (?:always|never|only\ ever)\ (?:[a-z]*(?:[^d\W]|[^e]d|eed))\b"
        )
        .is_match(plain)
            && !regex!(r"\bwe (?:always|never) (?:got|had|did|saw|found|made|get|see|hit|run into|end up|seem|forget|have (?:this|trouble|problems))\b|^(?:this|that|it) (?:should|must) never (?:have|happen)").is_match(plain);
        let habit = regex!(
            r"(?x)\bwe\ (?:only\ |usually\ |generally\ |all\ )?(?:use|prefer|write|put|keep|name|follow|store|avoid|require|indent|deploy|squash|rebase|pin|prefix|format|wrap|call|target|standardi[sz]e|spell|log|test|run|ship)\b
              |\bwe\ (?:don'?t|do\ not|no\ longer)\ (?:use|do|allow|commit|write|mock|put|push|support|merge|throw|log|ship|store|add|edit|touch|call|abbreviate)\b
              |\b(?:convention|our\ (?:policy|standard|style|rule|practice)|(?:the|company|team)\ (?:rule|policy|standard)(?:\ here)?\ is|style\ guide)\b.*\b(?:is|are|to|requires|:)
              |^(?:rule|policy|convention|important|standing\ \w+):|^(?:this|our|the)\ (?:project|repo|repository|codebase|team)\ (?:uses|prefers|follows|requires|doesn't\ use|never|always)\b
              |^i(?:'d|\ would)?\ (?:always\ |really\ |much\ |generally\ )?(?:prefer|rather\ you)\b|^i\ (?:don't|do\ not|never)\ (?:ever\ )?(?:want|like)\ (?:you\ |to\ see|any\ |it\ when)|^i\ (?:want|need|expect)\ (?:all|every|you\ to\ (?:always|never|stop))"
        )
        .is_match(plain);
        let recalls = regex!(r"^(?:remember(?: that|:|,)|keep in mind|bear in mind|note that (?:we|our|all)|note for|for (?:future )?reference)").is_match(plain);
        let recurs = regex!(r"\b(?:whenever|every time|each time|any ?time|(?:before|after) (?:every|each|any|you|committing|pushing|merging|opening)|(?:for|to|on|with|in) (?:every|each|all new|any new))\b|^(?:when|if) (?:you |\w+ing )").is_match(plain);
        let bans = regex!(r"(?:^|you (?:please )?)(?:(?:stop|quit) \w+ing|avoid |prefer |favou?r |no more )|^(?:don'?t|do not) (?:use|mock|commit|hard-?code|push|swallow|abbreviate|apologi[sz]e|(?:add|write|put|leave|log|edit|create|introduce|include|catch) (?:\w+ )?(?:\w+s|to)\b)|^no \w+(?: \w+)? in |^only (?:ever )?use ").is_match(plain);
        let replaces = regex!(r"(?:^|[,;] )(?:use|stick (?:to|with)|go through|default to) ").is_match(plain)
            && contrasts
            && !regex!(r"\bhere\b").is_match(plain);
        let corrected = (self.objects || after_objection)
            && (orders || obliges || is_general)
            && (contrasts || is_general)
            && !regex!(r"^(?:it|that|this|i)\b").is_match(plain);
        self.says_it_lasts()
            && !regex!(r"\bwe(?:'ll| will| might| may| could| can)\b|\bi(?:'ll| will| might)\b").is_match(plain)
            || absolute
            || recalls
            || !is_specific
                && (habit
                    || bans
                    || replaces
                    || corrected
                    || is_general && obliges
                    || recurs && (orders || obliges)
                    || scoped && (orders || obliges || contrasts || is_general))
    }

    /// A short sentence that finishes the rule before it, such as "Named exports only."
    fn continues(&self) -> bool {
        !self.is_talk()
            && self.plain.split_whitespace().count() <= 14
            && regex!(r"\b(?:only|instead)\W*$|^(?:use|instead|not|never|always|they|ever)\b").is_match(&self.plain)
    }
}

pub fn find(said: &str) -> Vec<Remark> {
    let (own, mut remarks) = (own_words(said), Vec::new());
    for line in own.lines() {
        let sentences: Vec<_> = sentences(line).into_iter().map(Sentence::new).collect();
        let is_passing = sentences.iter().any(Sentence::is_passing);
        let (mut open, mut objected) = (false, false);
        for sentence in &sentences {
            let is_rule = sentence.is_rule(objected)
                && (!is_passing
                    || sentence.says_it_lasts()
                    || !sentence.is_passing() && regex!(r"\b(?:always|never)\b").is_match(&sentence.plain));
            match remarks.last_mut().filter(|_| open && sentence.continues() && !sentence.is_passing()) {
                Some(Remark { text, quote }) => {
                    *text = format!("{text} {}", sentence.typed);
                    *quote = format!("{quote} {}", sentence.typed);
                }
                None if is_rule => {
                    remarks.push(Remark { text: worded(sentence.core), quote: sentence.typed.to_owned() })
                }
                None => {}
            }
            (open, objected) = (is_rule, objected || sentence.objects);
        }
    }
    remarks
}

/// Without the words that only say that it is a rule.
fn worded(core: &str) -> String {
    let framing = regex!(
        r"(?i)^(?:from (?:now|here) on|(?:going|moving) forward|in (?:the )?future|next time|remember(?: that)?|keep in mind(?: that)?|i(?:'ve| have| already)? told you(?: before| already)?:)[\s,:]+(?:please )?"
    );
    let rest = framing.replace(core, "");
    let mut letters = rest.chars();
    // A first word such as `pnpm` or `camelCase` is a name, and keeps its case.
    let is_plain_word = regex!(r"^(?:always|never|use|don|do|we|stop|keep|put|prefer|avoid|our|the|all|every|in|when\w*|make|run|write|add|no|only|please)\b").is_match(&rest);
    if is_plain_word {
        letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
    } else {
        rest.into_owned()
    }
}
