//! The signs by which one English sentence is a lasting rule, or only looks like one.

use crate::core::sys::text::regex;

/// A sentence this long is pasted, not typed.
const LONGEST: usize = 400;

/// Whether the sentence matches. Whitespace in a pattern only lays it out; `_` stands for a space.
macro_rules! has {
    ($sentence:expr, $pattern:expr) => {
        regex!(
            &$pattern
                .split_whitespace()
                .collect::<String>()
                .replace('_', " ")
        )
        .is_match(&$sentence.plain)
    };
}

pub struct Sentence<'a> {
    pub typed: &'a str,
    /// Without the interjections in front.
    pub core: &'a str,
    /// It opens by saying that the agent was wrong.
    pub objects: bool,
    /// The core in lower case, with code and quotations blanked.
    plain: String,
}

impl<'a> Sentence<'a> {
    pub fn new(typed: &'a str) -> Self {
        let lead = regex!(
            r"(?xi)^(?:(?:no+|nope|nah|wrong|incorrect|not\ quite|not\ like\ that|again|stop|wait|ugh|argh|hm+|oh|hey|ok(?:ay)?
                |right|yes|yeah|good|great|nice|thanks|looks\ good|close|almost|sorry|fyi|note|reminder|nit|heads\ up
                |one\ more\ thing|that['’]?s\ (?:wrong|not\ right|incorrect))\s*[,.:;!—–-]+\s*
              |(?:actually|also|and|but|so|please|pls|btw|by\ the\ way|just\ so\ you\ know|seriously)\b[\s,:]*
              |(?:no|nope|ugh|ok|fyi)\s+(?<bare>we|i|use|don['’]?t|never|always|stop|you)\b|\d+[.)]\s+)"
        );
        let mut core = typed;
        while let Some(found) = lead.captures(core) {
            core = &core[found
                .name("bare")
                .map_or(found[0].len(), |word| word.start())..];
        }
        let objection = regex!(
            r"(?xi)^(?:no+[,.!]|nope|nah|wrong|incorrect|not\ (?:quite|like)|again\b|ugh|that['’]?s\ (?:wrong|not|incorrect)
              |you\ (?:keep|did\ it\ again|always))"
        );
        let quoted = regex!(r#"`[^`]*`|"[^"]*"|“[^”]*”|\B'[^']{12,}'\B"#);
        let plain = quoted
            .replace_all(core, "things")
            .to_lowercase()
            .replace('’', "'");
        Self {
            typed,
            core,
            objects: objection.is_match(typed),
            plain,
        }
    }

    fn words(&self) -> usize {
        self.plain.split_whitespace().count()
    }

    /// It limits itself, and what stands beside it, to the task at hand.
    pub fn is_passing(&self) -> bool {
        let is_widened = has!(
            self,
            r"\bnot_(?:just|only|today)|\b(?:starting|from|as_of)_today|\band_(?:all|every|later)"
        );
        !is_widened
            && has!(
                self,
                r"\b(?:for_now|right_now|for_the_(?:moment|time_being|demo)|(?:this|just)_once|this_(?:one_)?time|today|tonight
                |tomorrow|temporar\w+|one-off|yet|just_(?:here|for_this|this)|until_(?:i|we|the)|while_(?:i|we)|at_the_moment
                |(?:for|in|on)_this_(?:one|pr|commit|case|task|run|session|change|ticket|function|line|spot|branch|draft|prototype)
                |in_a_(?:sec|minute)|quick(?:ly)?_(?:hack|test)|this_(?:week|sprint|morning|afternoon))\b"
            )
    }

    pub fn says_it_lasts(&self) -> bool {
        has!(
            self,
            r"\b(?:from_(?:now|here)_on|from_this_point|(?:starting|from|as_of)_today|for_good|non-negotiable|a_standing_\w+|matter_of_course
            |my_preference|(?:is|'s)_(?:our|the)_(?:standard|norm|default|way)|how_(?:i_like|we_(?:do|work))|later_ones|all_that_follow|(?:going|moving)_forward|(?:in|for)_(?:the_|all_|any_)?future|henceforth|next_time
            |as_a_(?:general_)?(?:rule|habit|default)|rule_of_thumb|make_(?:it|that|this)_(?:a_habit|a_rule|your_default|the_default)
            |(?:house|team|general|hard|ground|standing|permanent|company|golden)_(?:rule|style|policy|preference|instruction|convention)
            |no_exceptions|without_exception|under_no_circumstances|ever_again|once_and_for_all|now_(?:or|and)_later
            |(?:later|future|other)_(?:sessions|conversations|chats)|each_and_every|keep_it_that_way|in_general
            |i(?:'ve|_have|_already)?_(?:told|asked)_you|(?:as|like)_i(?:'ve)?_(?:said|keep_saying)|i_keep_telling
            |how_many_times|for_the_(?:last|\w+th|third|second)_time)\b"
        )
    }

    /// It makes a rule of the sentence before it, as "That's the convention." does.
    pub fn confirms(&self) -> bool {
        let is_marker = has!(
            self,
            r"^(?:ever|always|every_time|permanently|for_good|no_exceptions|(?:team|company|house)_\w+)\W*$
            |^(?:org|project|repo)_(?:convention|rule|policy)|^(?:true|same)_for_|^permanently|^(?:whole|entire)_\w+\W*$|^every_one_of|^learn_that
            |^not_(?:just|only|today)|^(?:that|this|it|same)(?:'s|_is)?_.*\b(?:convention|rule|policy|standard|pattern|requirement|how_we|(?:for|to|across)_(?:all|every|any))
            |^(?:applies|goes|holds)_(?:to|for|everywhere)|^(?:remember|follow|treat|keep|make|do)_(?:that|this|it)\b.*
              (?:mind|rule|habit|normal|default|now_on|forward|future|always|every)|^remember_(?:that|this)\W*$"
        );
        is_marker && self.words() <= 14 && !self.typed.ends_with('?')
    }

    /// A short sentence that finishes the rule before it, such as "Named exports only."
    pub fn continues(&self) -> bool {
        let finishes = has!(self, r"\b(?:only|instead)\W*$|^(?:use|instead|not|they)\b");
        finishes && self.words() <= 14 && !self.is_talk() && !self.is_passing()
    }

    pub fn could_be_a_rule(&self) -> bool {
        self.typed.len() <= LONGEST && self.words() >= 3 && !self.is_talk()
    }

    /// A question, a report or an idiom, though it may hold a rule's words.
    fn is_talk(&self) -> bool {
        let is_polite_rule = has!(
            self,
            r"^(?:can|could|would|will)_you_(?:please_)?(?:always|never|stop_\w+ing|quit)\b"
        ) || self.says_it_lasts()
            && has!(self, "^(?:can|could|would|will)_you|^how_many");
        let asks = self.typed.ends_with('?')
            || has!(
                self,
                r"^(?:why|what|how_(?:do|does|come|can)|which|who|where_(?:is|do|did)|is|are|(?:should|do|does|did|can)_(?:we|i|it|you|this))\b"
            );
        let is_idiom = has!(
            self,
            r"^(?:never_?mind|never_(?:seen|heard|thought|used|had|saw|knew|been|got|happened|tried|worked|say_never)
              |always_(?:fails|happy|good|nice|the|a|an|been|has|wanted|fun)
              |(?:don'?t|do_not)_(?:worry|know|think|care|bother|mind|understand|see|get_me|sweat|panic|stop|remember)
              |no_(?:idea|worries|problem|rush|need|thanks|luck|more_questions)|remember_(?:when|how|what)|maybe|perhaps|not_sure|if_only
              |i_(?:wonder|guess|always|usually|remember|thought|never_(?:said|asked|knew|got|saw|use|\w+ed)|don't_(?:know|think|remember)))\b
            |\b(?:says|said|they_say|claims?|suggest(?:s|ed)|recommends|mentions|told_me|according_to|used_to|complains|warns|thinks)\b"
        );
        asks && !is_polite_rule || is_idiom && !self.says_it_lasts()
    }

    /// It points at one place or one moment.
    fn is_specific(&self) -> bool {
        has!(
            self,
            r"\b(?:line_\d+|the_other|i_meant|let'?s|now|th(?:is|at)_(?:file|function|method|test|variable|line|one|class|button|page|bug
            |loop|query|error|table|script|email|paragraph|section|call|endpoint|component|chart|doc))\b|\bthere\W*$"
        )
    }

    /// It tells what happened or how things stand, and not how they should be.
    fn is_news(&self) -> bool {
        has!(
            self,
            r"\b(?:was|were|did|didn't|had|got|went|just|still|again|already|seems?|looks?|yesterday|too|finally|somehow|apparently|will|won't|can't
            |fail\w*|broken?|crash\w*|pass(?:ed|ing)?|green|down|slow|wrong|missing|empty|fine|good|great|done|ready|back
            |(?:is|are|am|'re|'m)_\w+ing|(?:has|have|'ve)_(?:been|\w+ed)|th(?:ese|ose)|\d\d+_\w+s)\b|^(?:i|it|it's|that|that's|this|there|they|he|she|you|here)\b"
        )
    }

    pub fn is_absolute(&self) -> bool {
        let says_so = has!(
            self,
            r"(?:^|[,:;—–]_?|_-_|\b(?:and|but|so|please|to|can_you|could_you)_)(?:always|never)_(?:ever_)?[a-z]*(?:[^sd\W]|ss|[^e]d|eed)\b
            |\b(?:should|must|shall)_(?:always|never|only_ever|not_ever)\b|\b(?:don'?t|do_not)_ever\b|,_(?:always|ever|every_time)\W*$
            |\bwe_(?:always|never|only_ever)_[a-z]*(?:[^d\W]|[^e]d|eed)\b
            |\b(?:is|are)_never_(?:ok|okay|acceptable|allowed)|\bshouldn't_ever|^(?:\w+_)?\w+s_always_(?:go|need|get|have|use|come|live|start)\b|^i_never_want"
        );
        let is_complaint = has!(
            self,
            r"\bwe_(?:always|never)_(?:got|had|did|saw|found|made|get|see|hit|run_into|end_up|seem|forget|have_(?:this|trouble|problems))\b
            |^(?:this|that|it)_(?:should|must)_never_(?:have|happen)|^(?:it|the|this|that|i)\b[^,;]*\b(?:and|but)_(?:always|never)"
        );
        says_so && !is_complaint
    }

    fn orders(&self) -> bool {
        has!(
            self,
            r"(?:^|[,:;—–]_?|_-_|\b(?:and|so)_)(?:please_|just_|only_)?(?:use|put|keep|write|run|add|name|prefix|make_sure|ensure|include|wrap|store
            |ask|check|call|import|log|return|format|follow|stick|start|end|place|prefer|avoid|don'?t|do_not|never|always|update|commit|test|leave
            |give|answer|reply|respond|tell|show|mention|document|validate|squash|rebase|bump|pin|sort|treat|go_through|default_to|be|explain|cite
            |link|tag|open|create|indent|spell|set|pass|throw|raise|handle|mark|sign|skip|list|address|refer|quote|assume|label|lead|wait)\b"
        )
    }

    fn obliges(&self) -> bool {
        has!(
            self,
            r"\b(?:should(?:n't)?|must(?:n't)?|ha(?:s|ve)_to|needs?|ought_to|belongs?|go(?:es)?_(?:in|into|under|through)|lives?_(?:in|under|next)
            |(?:is|are)(?:n't|_not)_(?:allowed|accepted)|no-go|no_place|source_of_truth|(?:is|are)_(?:banned|forbidden|required|mandatory|off[_-]limits|read-only))\b"
        )
    }

    fn contrasts(&self) -> bool {
        has!(
            self,
            r"(?:,|\band|—|-)_(?:not|never)\b|\b(?:instead|rather_than)\b|\bnot_\w+(?:_\w+)?\W*$"
        )
    }

    /// It names the project, the team or the person as where it holds.
    fn is_scoped(&self) -> bool {
        has!(
            self,
            r"\b(?:(?:in|for|on|across|throughout)_(?:this|our|the_whole|the_entire|my|all_my|all_our)_(?:project|repo|repository|codebase|code_base
              |code|team|company|org|monorepo|shop|workspace|app|stack|docs|documentation)s?|(?:in|across|throughout|on|for)_(?:all_)?our_\w+
            |for_us|(?:project|repo|company|team)-wide|(?:any|out)_of_my_(?:code|repos|projects)|(?:forbidden|banned|allowed|standard)_here
            |around_here|everywhere|anywhere|wherever|by_default|across_the_board|at_all_times|any_?more)\b"
        )
    }

    /// It ranges over every case of a kind, or over all that the agent makes.
    fn is_universal(&self) -> bool {
        has!(
            self,
            r"\b(?:whenever|every_time|each_time|any_?time|(?:before|after)_(?:every|each|any|committing|pushing|merging|opening)
            |(?:for|to|on|with|in|across|of)_(?:every|each|any|all_(?:new|my|our|your|future))|(?:in|across)_all_(?:\w+_)?\w\w\w\w+s
            |(?:any|every|all_the|whatever)(?:thing)?(?:_\w+){0,2}_you_\w+|whatever_the|whichever_\w+|(?:any|every|each)(?:_\w+){0,2}_we_\w+)\b|^when_(?:you_|i_ask|\w+ing_)"
        )
    }

    /// Its subject is a kind of thing, in the present tense: "Headings are sentence case."
    fn is_generic(&self) -> bool {
        let is_definite = has!(
            self,
            r"^(?:the|my|your|both|some|a_few|two|three|all_(?:the|of|\d)|thanks|yes|sounds|seems|oops|works|status)\b|\bthe_\w+s_(?:are|have)\b"
        );
        let has_kind = has!(
            self,
            r"^our_(?:[\w-]+_){0,2}(?:[\w-]+[^s\W]s_(?:show|print|run|return|ship|say|keep|write|take|use)|[\w-]+_(?:starts|runs|ends|requires|expects))\b
            |^(?:all|every|each|any|new|our)_.*\b(?:is|are|gets?|ha(?:s|ve)|needs?|must|should|go(?:es)?|uses?|lives?|follows?|starts?|stays?)\b
            |^(?:[\w/.-]+_){0,2}[\w-]+[^s\Wu']s(?:_(?:in|under|for|on|to|of)(?:_[\w/.-]+){1,3})?_(?:should|must|have|need|belong|go|live|are|aren't|get|use
              |always|never|follow|stay|come|sit|start|end|default|take|return|carry|run|ship|talk|branch|happen|require|contain|include|don't|only)\b"
        );
        has_kind && !is_definite && !self.is_news()
    }

    /// It says what the team or the person does or likes.
    fn is_habit(&self) -> bool {
        let says_we = has!(
            self,
            r"(?:^|[,;]_|\b(?:so|here|and)_)we_(?:only_|usually_|generally_|all_|don'?t_|do_not_|no_longer_)?[a-z]+\b"
        ) && !has!(
            self,
            r"\bwe_(?:\w+_)?(?:need|have|had|should|can|could|will|would|might|may|are|were|got|did|want|just|still|lost|know|think|see|saw|made|ran|[a-z]+[^e]ed|\w\wed)\b"
        );
        says_we
            && !has!(
                self,
                r"\b(?:will|yesterday|on_\w+day|at_\d|in_\w+_(?:minutes|hours))\b"
            )
            || has!(
                self,
                r"\b(?:convention|our_(?:policy|standard|style|rule|practice)|the_(?:rule|policy|standard)(?:_here)?_is|style_guide)\b
                |^(?:rule|policy|important):|^(?:this|our|the)_(?:project|repo|repository|codebase|team)_(?:uses|prefers|follows|requires|doesn't_use|never|always|is_on)\b
                |^i(?:'d|_would)?_(?:always_|really_|much_|generally_)?(?:prefer|rather_you|like_(?:my|all))\b
                |^i_(?:hate|dislike|can't_stand)_(?:\w+_)?\w+s\b
                |^i_(?:don't|do_not)_(?:ever_)?(?:want|like)_(?:you_|to_see|any_|it_when)|^i_(?:want|need|expect)_(?:all|every|you_to_(?:always|never|stop))"
            )
    }

    fn bans(&self) -> bool {
        has!(
            self,
            r"(?:^|you_(?:please_)?)(?:(?:stop|quit)_\w+ing|avoid_|prefer_|favou?r_|no_more_|default_to_)|^no_\w+(?:_\w+)?_in_(?:our|any|my|\w+s\b)|^only_(?:ever_)?use_
            |^(?:don'?t|do_not)_(?:use|mock|hard-?code|swallow|abbreviate|apologi[sz]e|(?:add|write|put|leave|log|edit|create|introduce|include|catch|commit|push)
              _(?:[\w-]+_)?(?:[\w-]+[^i]s|to)\b)"
        )
    }

    pub fn is_rule(&self, after_objection: bool) -> bool {
        if !self.could_be_a_rule() {
            return false;
        }
        let is_plan = has!(
            self,
            r"\bwe(?:'ll|_will|_might|_may|_could|_can)\b|\bi(?:'ll|_will|_might)\b"
        );
        let recalls = has!(
            self,
            r"^(?:remember(?:_that|:|,|_(?:i|we|our)\b)|keep_in_mind|bear_in_mind|note_that_(?:we|our|all)|for_reference,_we)"
        );
        let directs = self.orders() || self.obliges();
        let replaces = has!(self, r"(?:^|[,;]_)(?:use|stick_(?:to|with)|go_through)_")
            && self.contrasts()
            && !has!(self, r"\bhere\W*$|\binstead\W*$|\binstead,|\d");
        let corrects = (self.objects || after_objection)
            && directs
            && self.contrasts()
            && !has!(self, r"^(?:it|that|this|i|the)\b|\binstead\W*$");
        let ranges = (self.is_scoped() || self.is_universal())
            && (directs
                || !self.is_news()
                    && !has!(
                        self,
                        r"^(?:the|search|find|replace|grep|rename|fix|remove|delete)\b"
                    ));
        self.says_it_lasts() && !is_plan
            || self.is_absolute()
            || recalls && !has!(self, r"\b(?:yesterday|earlier|last_\w+)\b")
            || !self.is_specific()
                && (self.is_habit()
                    || self.bans()
                    || self.is_generic()
                    || replaces
                    || corrects
                    || ranges)
    }
}
