//! The phrases that a sentence is searched for. Each is a way in which people state a lasting rule, or show that they
//! mean none.

use std::sync::OnceLock;

use regex::Regex;

/// What `VERB` stands for: a word that does not end in -s or -ed, though "pass" and "need" count.
const VERB: &str = r"(?:ever_)?[a-z]*(?:[^sd\W]|ss|[^e]d|eed)\b";

/// What `PROJECT` stands for.
const PROJECT: &str = "(?:project|repo|repository|codebase|team|company)";

/// A pattern for a sentence in lower case, which is compiled when it is first used.
///
/// Whitespace in a pattern only lays it out; `_` stands for a space.
pub struct Cue {
    pattern: &'static str,
    compiled: OnceLock<Regex>,
}

impl Cue {
    const fn new(pattern: &'static str) -> Self {
        Self {
            pattern,
            compiled: OnceLock::new(),
        }
    }

    /// Whether the pattern matches anywhere in the sentence.
    pub fn is_in(&self, sentence: &str) -> bool {
        let compiled = self.compiled.get_or_init(|| self.compile());
        compiled.is_match(sentence)
    }

    fn compile(&self) -> Regex {
        let without_layout: String = self.pattern.split_whitespace().collect();
        let pattern = without_layout
            .replace("VERB", VERB)
            .replace("PROJECT", PROJECT)
            .replace('_', " ");
        Regex::new(&pattern).expect("the pattern is valid")
    }
}

/// Words that say outright that something lasts: "from now on", "I told you".
pub static LASTING: Cue = Cue::new(
    r"\b(?:from_(?:now|here)_on|as_a_(?:general_)?rule
      |(?:house|team|general|standing)_(?:rule|style|policy|convention)
      |make_(?:it|that|this)_(?:a_habit|a_rule|your_default)|from_this_point_(?:on|forward)
      |for_(?:all|any)_future|for_future_reference|(?:later|future)_(?:sessions|conversations)
      |i(?:'?ve|_have|_already)?_told_you_(?:before|already|not_to|to_(?:always|never))|i_keep_telling)\b
      |(?:^|[,:;]_)(?:for_)?(?:in_(?:the_)?future\b|next_time(?:[,:]|_(?:you|please|use|ask|run|don'?t)\b))
      |^(?:going|moving)_forward\b|\b(?:going|moving)_forward(?:[,:]|\W*$)|,_no_exceptions\b",
);

/// An order with "always" or "never".
pub static ABSOLUTE: Cue = Cue::new(
    r"(?:^|[,:;—–]_?|_-_|\b(?:please|remember_to|sure_to|(?:want|need)_you_to|(?:can|could)_you)_)(?:always|never)_VERB
      |\b(?:you|we)_(?:should|must)_(?:always|never)\b
      |\bwe_(?:always|never)_VERB
      |\b(?:don'?t|do_not|shouldn'?t)_ever\b|^i_never_want\b|\bis_never_(?:ok|okay|acceptable)\b
      |\b(?:a|the|that)_rule\b.*\b(?:to|should|must)_(?:\w+_)?(?:always|never)\b
      |,_(?:always|ever)\W*$",
);

/// What the team does, said of the whole project: "in this repo we", "our convention".
pub static CONVENTION: Cue = Cue::new(
    r"\b(?:in|on|across)_(?:this|our)_PROJECT,?_we_
      |\bwe_(?:don'?t_|only_)?\w+_.*\b(?:(?:in|on|across)_(?:this|our)_PROJECT|across_all_our|around_here)\b
      |\b(?:our_(?:convention|policy|rule)|the_(?:convention|policy|rule)_here)_is\b
      |\b(?:is|are)_(?:banned|forbidden|off[_-]limits)\b
      |\bhow_we_(?:do_(?:it|things)|work)\b
      |^this_PROJECT_(?:uses|is_on)\b
      |^remember(?:_that|[:,])?_(?:we|our|all|you_(?:should|must))\b",
);

/// A habit that the agent is to take up or to drop: "whenever you", "stop adding".
pub static HABIT: Cue = Cue::new(
    r"\b(?:whenever|every_time|any_?time)_(?:you_(?:write|add|make|create|change|touch|edit|update|commit|finish|review)|i_ask)\b
      |\b(?:any|every|all_the)(?:thing|_\w+){1,2}_you_(?:write|create|add)\b
      |^(?:stop|quit)_(?:using|adding|asking|putting|writing|creating|committing|signing|mocking|apologi[sz]ing)\b
      |^(?:i_(?:always_|generally_)?)?prefer_.*_(?:over|to)_",
);

/// A short sentence that calls the one before it a rule: "That's the convention."
pub static CONFIRMATION: Cue = Cue::new(
    r"^(?:ever|always|every_time|no_exceptions)\W*$
      |^(?:that|this)(?:'?s|_is)_(?:just_)?(?:our_|the_|a_)?(?:team_|house_)?(?:convention|rule|policy|how_we)\b
      |^remember_(?:that|this)\W*$",
);

/// The start or end of a sentence that finishes a rule: "Named exports only."
pub static CONTINUATION: Cue = Cue::new(r"\b(?:only|instead)\W*$|^(?:use|instead|not)\b");

/// Words that limit a request to the task at hand: "for now", "in this PR".
pub static ONLY_THIS_TASK: Cue = Cue::new(
    r"\b(?:for_now|right_now|for_the_(?:moment|time_being)|(?:this|just)_once|this_time|today|tonight|temporar\w+
      |until_(?:i|we)|while_(?:i|we)|(?:for|in|on|during)_this_(?:pr|commit|task|run|session|ticket|branch|step|test))\b",
);

/// A question, in any script, or the start or end of an English one that lacks its mark.
pub static QUESTION: Cue = Cue::new(
    r"[?¿؟？]
      |^(?:why|what|how|which|who|where|is|are|(?:should|do|does|did|can)_(?:we|i|it|this))\b
      |,_(?:right|correct|no)\W*$",
);

/// A rule that is only put as a question: "Can you always …?"
pub static POLITE_REQUEST: Cue =
    Cue::new(r"^(?:can|could|would)_you_(?:please_)?(?:always|never)\b");

/// A set phrase, a guess, a plan or somebody else's words: "never mind", "maybe", "we'll", "the docs say".
pub static NOT_AN_ORDER: Cue = Cue::new(
    r"\bnever_?(?:mind|seen|heard|thought|had|saw|knew|been|got)\b
      |\balways_(?:good|nice|happy|the|an?|been|empty|null|true|false)\b
      |\bwe_(?:always|never)_(?:get|see|hit|did|end_up|seem)\b
      |\b(?:maybe|perhaps|might|may|(?:we|i|it)(?:'ll|_will|_could|_can|_plan|'d_like))\b
      |^always_\w{3,}ing\b|\bdo_(?:that|this|it)(?:_again|_going_forward)?\W*$|\b(?:i|we)_want_an?\b
      |\b(?:say:|says|said|suggest(?:s|ed)|recommends|according_to)(?:\b|_)",
);

/// "Always" or "never" as a duty of something. That is a rule only as a correction: "No, dates should always be UTC."
pub static DUTY: Cue = Cue::new(r"\b(?:should|must)_(?:always|never)\b");

/// The people and the parts of a product, which show that a sentence specifies a feature.
pub static FEATURE: Cue = Cue::new(
    r"\b(?:users?|customers?|players?|visitors?)_(?:\w+s|can|should|must|is|are)\b
      |\b(?:it|they|the_(?:\w+_)?\w+)_(?:should|must|needs?_to)\b
      |^(?:add|build|create|implement|make_(?:it|the|a))\b
      |^(?:if|when)_(?:the|a|an|it)_",
);

/// A non-Latin letter. The cues are English, so they cannot judge a sentence that is partly in another language.
pub static OTHER_SCRIPT: Cue = Cue::new(r"[\p{Letter}--\p{Latin}]");
