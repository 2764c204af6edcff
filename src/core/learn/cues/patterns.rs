//! The phrases that a sentence is searched for, each of which speaks for or against a rule.

use std::sync::OnceLock;

use regex::Regex;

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
        Regex::new(&without_layout.replace('_', " ")).expect("the pattern is valid")
    }
}

/// Words that widen a rule past the moment that they mention: "not just today".
pub static BEYOND_THIS_TASK: Cue = Cue::new(
    r"\bnot_(?:just|only|today)|\b(?:starting|from|as_of)_today|\band_(?:all|every|later)",
);

/// Words that limit a request to the task at hand: "for now", "in this PR".
pub static ONLY_THIS_TASK: Cue = Cue::new(
    r"\b(?:for_now|right_now|for_the_(?:moment|time_being|demo)|(?:this|just)_once
        |this_(?:one_)?time|today|tonight|tomorrow|temporar\w+|one-off|yet|just_(?:here|for_this
        |this)|until_(?:i|we|the)|while_(?:i|we)|at_the_moment|(?:for|in|on)_this_(?:one|pr|commit
        |case|task|run|session|change|ticket|function|line|spot|branch|draft|prototype)
        |in_a_(?:sec|minute)|quick(?:ly)?_(?:hack|test)|this_(?:week|sprint|morning|afternoon))\b",
);

/// Words that say outright that a rule lasts: "from now on", "I told you".
pub static LASTING: Cue = Cue::new(
    r"\b(?:from_(?:now|here)_on|from_this_point|(?:starting|from|as_of)_today|for_good
        |non-negotiable|a_standing_\w+|matter_of_course|my_preference|(?:is|'s)_(?:our
        |the)_(?:standard|norm|default|way)|how_(?:i_like|we_(?:do|work))|later_ones
        |all_that_follow|(?:going|moving)_forward|(?:in|for)_(?:the_|all_|any_)?future|henceforth
        |next_time|as_a_(?:general_)?(?:rule|habit|default)|rule_of_thumb|make_(?:it|that
        |this)_(?:a_habit|a_rule|your_default|the_default)|(?:house|team|general|hard|ground
        |standing|permanent|company|golden)_(?:rule|style|policy|preference|instruction
        |convention)|no_exceptions|without_exception|under_no_circumstances|ever_again
        |once_and_for_all|now_(?:or|and)_later|(?:later|future|other)_(?:sessions|conversations
        |chats)|each_and_every|keep_it_that_way|in_general|i(?:'ve|_have|_already)?_(?:told
        |asked)_you|(?:as|like)_i(?:'ve)?_(?:said|keep_saying)|i_keep_telling|how_many_times
        |for_the_(?:last|\w+th|third|second)_time)\b",
);

/// A sentence that calls the one before it a rule: "That's the convention."
pub static CONFIRMATION: Cue = Cue::new(
    r"^(?:ever|always|every_time|permanently|for_good|no_exceptions|(?:team|company
        |house)_\w+)\W*$
      |^(?:org|project|repo)_(?:convention|rule|policy)
      |^(?:true|same)_for_
      |^permanently
      |^(?:whole|entire)_\w+\W*$
      |^every_one_of
      |^learn_that
      |^not_(?:just|only|today)
      |^(?:that|this|it|same)(?:'s|_is)?_.*\b(?:convention|rule|policy|standard|pattern
        |requirement|how_we|(?:for|to|across)_(?:all|every|any))
      |^(?:applies|goes|holds)_(?:to|for|everywhere)
      |^(?:remember|follow|treat|keep|make|do)_(?:that|this|it)\b.*(?:mind|rule|habit|normal
        |default|now_on|forward|future|always|every)
      |^remember_(?:that|this)\W*$",
);

/// The start or end of a sentence that finishes a rule: "Named exports only."
pub static CONTINUATION: Cue = Cue::new(r"\b(?:only|instead)\W*$|^(?:use|instead|not|they)\b");

/// A rule in the form of a question: "Can you always …?"
pub static POLITE_RULE: Cue =
    Cue::new(r"^(?:can|could|would|will)_you_(?:please_)?(?:always|never|stop_\w+ing|quit)\b");

/// The start of a question that may carry a rule: "Could you …", "How many …".
pub static REQUEST_OR_REPROACH: Cue = Cue::new(r"^(?:can|could|would|will)_you|^how_many");

/// The start of a question, which may lack its question mark.
pub static QUESTION: Cue = Cue::new(
    r"^(?:why|what|how_(?:do|does|come|can)|which|who|where_(?:is|do|did)|is|are|(?:should|do|does
        |did|can)_(?:we|i|it|you|this))\b",
);

/// A set phrase, a guess or somebody else's words: "never mind", "maybe", "the docs said".
pub static IDIOM_OR_HEARSAY: Cue = Cue::new(
    r"^(?:never_?mind|never_(?:seen|heard|thought|used|had|saw|knew|been|got|happened|tried|worked
        |say_never)|always_(?:fails|happy|good|nice|the|a|an|been|has|wanted|fun)|(?:don'?t
        |do_not)_(?:worry|know|think|care|bother|mind|understand|see|get_me|sweat|panic|stop
        |remember)|no_(?:idea|worries|problem|rush|need|thanks|luck|more_questions)
        |remember_(?:when|how|what)|maybe|perhaps|not_sure|if_only|i_(?:wonder|guess|always
        |usually|remember|thought|never_(?:said|asked|knew|got|saw|use|\w+ed)|don't_(?:know|think
        |remember)))\b
      |\b(?:says|said|they_say|claims?|suggest(?:s|ed)|recommends|mentions|told_me|according_to
        |used_to|complains|warns|thinks)\b",
);

/// Words that point at one place or moment: "line 12", "this function", "now".
pub static SPECIFIC: Cue = Cue::new(
    r"\b(?:line_\d+|the_other|i_meant|let'?s|now|th(?:is|at)_(?:file|function|method|test|variable
        |line|one|class|button|page|bug|loop|query|error|table|script|email|paragraph|section|call
        |endpoint|component|chart|doc))\b
      |\bthere\W*$",
);

/// Words that tell what happened or how things stand: "was", "still", "failing".
pub static STATUS_REPORT: Cue = Cue::new(
    r"\b(?:was|were|did|didn't|had|got|went|just|still|again|already|seems?|looks?|yesterday|too
        |finally|somehow|apparently|will|won't|can't|fail\w*|broken?|crash\w*|pass(?:ed|ing)?
        |green|down|slow|wrong|missing|empty|fine|good|great|done|ready|back|(?:is|are|am|'re
        |'m)_\w+ing|(?:has|have|'ve)_(?:been|\w+ed)|th(?:ese|ose)|\d\d+_\w+s)\b
      |^(?:i|it|it's|that|that's|this|there|they|he|she|you|here)\b",
);

/// An order with "always" or "never": "Never push to main", "we always squash".
///
/// Here and below, `(?:[^sd\W]|ss|[^e]d|eed)` rejects a verb that ends in -s or -ed, but keeps "pass" and "need".
pub static ABSOLUTE: Cue = Cue::new(
    r"(?:^|[,:;—–]_?|_-_|\b(?:and|but|so|please|to|can_you|could_you)_)(?:always
        |never)_(?:ever_)?[a-z]*(?:[^sd\W]|ss|[^e]d|eed)\b
      |\b(?:should|must|shall)_(?:always|never|only_ever|not_ever)\b
      |\b(?:don'?t|do_not)_ever\b
      |,_(?:always|ever|every_time)\W*$
      |\bwe_(?:always|never|only_ever)_[a-z]*(?:[^d\W]|[^e]d|eed)\b
      |\b(?:is|are)_never_(?:ok|okay|acceptable|allowed)
      |\bshouldn't_ever
      |^(?:\w+_)?\w+s_always_(?:go|need|get|have|use|come|live|start)\b
      |^i_never_want",
);

/// An "always" or "never" that tells of trouble: "we always run into this".
pub static COMPLAINT: Cue = Cue::new(
    r"\bwe_(?:always|never)_(?:got|had|did|saw|found|made|get|see|hit|run_into|end_up|seem|forget
        |have_(?:this|trouble|problems))\b
      |^(?:this|that|it)_(?:should|must)_never_(?:have|happen)
      |^(?:it|the|this|that|i)\b[^,;]*\b(?:and|but)_(?:always|never)",
);

/// A clause that opens with a common imperative: "use", "keep", "don't".
pub static IMPERATIVE: Cue = Cue::new(
    r"(?:^|[,:;—–]_?|_-_|\b(?:and|so)_)(?:please_|just_|only_)?(?:use|put|keep|write|run|add|name
        |prefix|make_sure|ensure|include|wrap|store|ask|check|call|import|log|return|format|follow
        |stick|start|end|place|prefer|avoid|don'?t|do_not|never|always|update|commit|test|leave
        |give|answer|reply|respond|tell|show|mention|document|validate|squash|rebase|bump|pin|sort
        |treat|go_through|default_to|be|explain|cite|link|tag|open|create|indent|spell|set|pass
        |throw|raise|handle|mark|sign|skip|list|address|refer|quote|assume|label|lead|wait)\b",
);

/// Words of duty or prohibition: "must", "belongs", "is forbidden".
pub static OBLIGATION: Cue = Cue::new(
    r"\b(?:should(?:n't)?|must(?:n't)?|ha(?:s|ve)_to|needs?|ought_to|belongs?|go(?:es)?_(?:in|into
        |under|through)|lives?_(?:in|under|next)|(?:is|are)(?:n't|_not)_(?:allowed|accepted)|no-go
        |no_place|source_of_truth|(?:is|are)_(?:banned|forbidden|required|mandatory|off[_-]limits
        |read-only))\b",
);

/// Words that set one thing against another: ", not", "instead", "rather than".
pub static CONTRAST: Cue =
    Cue::new(r"(?:,|\band|—|-)_(?:not|never)\b|\b(?:instead|rather_than)\b|\bnot_\w+(?:_\w+)?\W*$");

/// Words that name the project, the team or the person: "in this repo", "around here".
pub static SCOPE: Cue = Cue::new(
    r"\b(?:(?:in|for|on|across|throughout)_(?:this|our|the_whole|the_entire|my|all_my
        |all_our)_(?:project|repo|repository|codebase|code_base|code|team|company|org|monorepo
        |shop|workspace|app|stack|docs|documentation)s?|(?:in|across|throughout|on
        |for)_(?:all_)?our_\w+|for_us|(?:project|repo|company|team)-wide|(?:any|out)_of_my_(?:code
        |repos|projects)|(?:forbidden|banned|allowed|standard)_here|around_here|everywhere
        |anywhere|wherever|by_default|across_the_board|at_all_times|any_?more)\b",
);

/// Words that range over every case: "whenever", "before every", "anything you write".
pub static UNIVERSAL: Cue = Cue::new(
    r"\b(?:whenever|every_time|each_time|any_?time|(?:before|after)_(?:every|each|any|committing
        |pushing|merging|opening)|(?:for|to|on|with|in|across|of)_(?:every|each|any|all_(?:new|my
        |our|your|future))|(?:in|across)_all_(?:\w+_)?\w\w\w\w+s|(?:any|every|all_the
        |whatever)(?:thing)?(?:_\w+){0,2}_you_\w+|whatever_the|whichever_\w+|(?:any|every
        |each)(?:_\w+){0,2}_we_\w+)\b
      |^when_(?:you_|i_ask|\w+ing_)",
);

/// A subject that means particular things, or a reply's first word: "the", "my", "thanks".
pub static DEFINITE_SUBJECT: Cue = Cue::new(
    r"^(?:the|my|your|both|some|a_few|two|three|all_(?:the|of|\d)|thanks|yes|sounds|seems|oops
        |works|status)\b
      |\bthe_\w+s_(?:are|have)\b",
);

/// A kind of thing, followed by a verb in the present: "headings are", "every route needs".
pub static GENERIC_SUBJECT: Cue = Cue::new(
    r"^our_(?:[\w-]+_){0,2}(?:[\w-]+[^s\W]s_(?:show|print|run|return|ship|say|keep|write|take|use)
        |[\w-]+_(?:starts|runs|ends|requires|expects))\b
      |^(?:all|every|each|any|new|our)_.*\b(?:is|are|gets?|ha(?:s|ve)|needs?|must|should|go(?:es)?
        |uses?|lives?|follows?|starts?|stays?)\b
      |^(?:[\w/.-]+_){0,2}[\w-]+[^s\Wu']s(?:_(?:in|under|for|on|to
        |of)(?:_[\w/.-]+){1,3})?_(?:should|must|have|need|belong|go|live|are|aren't|get|use|always
        |never|follow|stay|come|sit|start|end|default|take|return|carry|run|ship|talk|branch
        |happen|require|contain|include|don't|only)\b",
);

/// A clause whose subject is the team: "we use", "we don't mock".
pub static WE_DO: Cue = Cue::new(
    r"(?:^|[,;]_|\b(?:so|here|and)_)we_(?:only_|usually_|generally_|all_|don'?t_|do_not_
        |no_longer_)?[a-z]+\b",
);

/// A "we" with a verb of the past, of a wish or of a possibility: "we had", "we could".
pub static WE_DID_OR_WANT: Cue = Cue::new(
    r"\bwe_(?:\w+_)?(?:need|have|had|should|can|could|will|would|might|may|are|were|got|did|want
        |just|still|lost|know|think|see|saw|made|ran|[a-z]+[^e]ed|\w\wed)\b",
);

/// Words that tie a statement to one time: "will", "on Friday", "in ten minutes".
pub static POINT_IN_TIME: Cue =
    Cue::new(r"\b(?:will|yesterday|on_\w+day|at_\d|in_\w+_(?:minutes|hours))\b");

/// A stated convention or liking: "our policy", "this repo uses", "I prefer".
pub static CONVENTION_OR_TASTE: Cue = Cue::new(
    r"\b(?:convention|our_(?:policy|standard|style|rule|practice)|the_(?:rule|policy
        |standard)(?:_here)?_is|style_guide)\b
      |^(?:rule|policy|important):
      |^(?:this|our|the)_(?:project|repo|repository|codebase|team)_(?:uses|prefers|follows
        |requires|doesn't_use|never|always|is_on)\b
      |^i(?:'d|_would)?_(?:always_|really_|much_|generally_)?(?:prefer|rather_you|like_(?:my
        |all))\b
      |^i_(?:hate|dislike|can't_stand)_(?:\w+_)?\w+s\b
      |^i_(?:don't|do_not)_(?:ever_)?(?:want|like)_(?:you_|to_see|any_|it_when)
      |^i_(?:want|need|expect)_(?:all|every|you_to_(?:always|never|stop))",
);

/// A ban or a standing preference: "stop adding", "avoid", "don't use".
pub static BAN: Cue = Cue::new(
    r"(?:^|you_(?:please_)?)(?:(?:stop|quit)_\w+ing|avoid_|prefer_|favou?r_|no_more_|default_to_)
      |^no_\w+(?:_\w+)?_in_(?:our|any|my|\w+s\b)
      |^only_(?:ever_)?use_
      |^(?:don'?t|do_not)_(?:use|mock|hard-?code|swallow|abbreviate|apologi[sz]e|(?:add|write|put
        |leave|log|edit|create|introduce|include|catch|commit|push)_(?:[\w-]+_)?(?:[\w-]+[^i]s
        |to)\b)",
);

/// Words that announce what the person may do: "we'll", "I might".
pub static INTENTION: Cue =
    Cue::new(r"\bwe(?:'ll|_will|_might|_may|_could|_can)\b|\bi(?:'ll|_will|_might)\b");

/// The start of a reminder: "remember that", "keep in mind".
pub static REMINDER: Cue = Cue::new(
    r"^(?:remember(?:_that|:|,|_(?:i|we|our)\b)|keep_in_mind|bear_in_mind|note_that_(?:we|our|all)
        |for_reference,_we)",
);

/// A clause that names what to use: "use", "stick to", "go through".
pub static USE_THIS: Cue = Cue::new(r"(?:^|[,;]_)(?:use|stick_(?:to|with)|go_through)_");

/// Signs that a replacement is for one spot: a closing "here" or "instead", or a number.
pub static ONE_OFF_REPLACEMENT: Cue = Cue::new(r"\bhere\W*$|\binstead\W*$|\binstead,|\d");

/// Signs that a correction is about one thing: a subject such as "it", or a closing "instead".
pub static ONE_OFF_CORRECTION: Cue = Cue::new(r"^(?:it|that|this|i|the)\b|\binstead\W*$");

/// The start of a job or of a remark on one thing: "rename", "fix", "the".
pub static ONE_OFF_TASK: Cue =
    Cue::new(r"^(?:the|search|find|replace|grep|rename|fix|remove|delete)\b");

/// Words that point at the past: "yesterday", "last week".
pub static PAST_TIME: Cue = Cue::new(r"\b(?:yesterday|earlier|last_\w+)\b");
