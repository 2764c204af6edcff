//! The traits of a skill file that agents treat differently.

use enumset::EnumSetType;

/// A trait of a file that makes some agent skip it. Each displays as the reason.
#[derive(Debug, EnumSetType, strum::Display)]
pub enum FileTrait {
    #[strum(to_string = "cannot be read")]
    Unreadable,
    #[strum(to_string = "is UTF-16")]
    Utf16,
    #[strum(to_string = "is not valid UTF-8")]
    InvalidUtf8,
    #[strum(to_string = "starts with a byte order mark")]
    Bom,
    #[strum(to_string = "ends its lines with CR alone")]
    CrOnly,
    #[strum(to_string = "does not start with closed frontmatter")]
    NoFrontmatter,
    #[strum(to_string = "has no newline after its frontmatter")]
    EndsAtDelimiter,
    #[strum(to_string = "has invalid YAML")]
    BrokenYaml,
    #[strum(to_string = "has an unquoted colon in a value")]
    UnquotedColon,
    #[strum(to_string = "has an unquoted colon in a nested value")]
    NestedColon,
    #[strum(
        to_string = "has an unquoted value that starts with a bracket or another reserved character"
    )]
    UnquotedReserved,
    #[strum(to_string = "repeats its name or description")]
    DuplicateField,
    #[strum(to_string = "repeats a key")]
    DuplicateKey,
    #[strum(to_string = "has no name")]
    NoName,
    #[strum(to_string = "has a name that is empty, a list or a map")]
    BlankName,
    #[strum(to_string = "has a name that is not text")]
    NameNotText,
    #[strum(to_string = "has a name over 64 characters")]
    LongName,
    #[strum(to_string = "has a name with other than lower-case letters, digits and inner hyphens")]
    InvalidName,
    #[strum(to_string = "has two hyphens in a row in its name")]
    DoubleHyphen,
    #[strum(to_string = "has no description")]
    NoDescription,
    #[strum(to_string = "has an empty description")]
    EmptyDescription,
    #[strum(to_string = "has a description that is a list or a map")]
    NestedDescription,
    #[strum(to_string = "has a description that is not text")]
    DescriptionNotText,
    #[strum(to_string = "has a description over 1,024 bytes or a compatibility over 500")]
    LongInBytes,
    #[strum(to_string = "has a description over 1,024 characters")]
    LongDescription,
    #[strum(
        to_string = "has an argument-hint that is not text, or allowed-tools, user-invocable or disable-model-invocation of the wrong type"
    )]
    MistypedOption,
    #[strum(to_string = "has allowed-tools as a list")]
    ToolsAsList,
    #[strum(to_string = "has metadata that is not a map")]
    MetadataNotMap,
    #[strum(to_string = "has a list or a map inside its metadata")]
    NestedMetadata,
    // No agent skips a file for the last two, but they change what one does.
    #[strum(to_string = "has --- inside its frontmatter")]
    DashesInside,
    #[strum(to_string = "has requires-capabilities as a string")]
    CapabilitiesAsText,
}
