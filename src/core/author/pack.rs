//! Making a `.skill` archive, with the files that Anthropic's packager puts into one.

use std::{
    fs::File,
    io::{Cursor, Write},
    path::{Path, PathBuf},
};

use walkdir::{DirEntry, WalkDir};
use zip::{
    CompressionMethod, DateTime, ZipArchive, ZipWriter, result::ZipError, write::SimpleFileOptions,
};

use crate::core::{
    agent::{CheckRules, Listing, Skill},
    change::Plan,
    files,
    files::{FileRole, Leaf, Node, Quota, Reading, Tree},
    learn::memory::copy,
    skill::{
        file::{SKILL_FILE, is_skill_file},
        lint::upload,
        naming,
        problem::{Code, Problem},
    },
    sys::{
        env::Env,
        error::{At, Error, Result},
        file,
        remedy::Remedy,
        secret, text,
    },
};

/// What is left out at the top: the skill's tasks, and what skilldeck keeps in a repository that is one skill.
const LEFT_OUT_AT_TOP: [&str; 2] = ["evals", ".specmem"];

const MOST_FILES_IN_UPLOAD: usize = 200;

#[derive(Debug, Clone)]
pub struct Request {
    pub skill: Skill,
    /// The file to write, or the folder for `NAME.skill`. By default that is the project's.
    pub output: Option<PathBuf>,
    pub rules: CheckRules,
}

/// Checks a skill, and plans its archive. An error refuses it, and so does whatever the packager refuses.
pub fn plan(env: &Env, listing: &Listing, request: &Request) -> Result<Plan> {
    let skill = &request.skill;
    let Some(folder) = skill.folder().map(file::resolve) else {
        let error = Error::refused(format!("{} has no folder of its own", skill.name()));
        return Err(error.hint("Make it NAME/SKILL.md, in a folder of its own."));
    };
    let warnings = check(skill, &request.rules)?;

    let declared_name = skill.file.header.name.as_deref();
    let name = naming::checked_folder_name(declared_name.unwrap_or(skill.name()))?;
    let output = output_path(env, request.output.as_deref(), &name)?;
    let mut plan = Plan::new(format!("Pack {name} into {}", env.short(&output)));
    for warning in warnings {
        plan.note(format!("Warning: {}.", warning.with_place()));
    }

    let mut files = files_of(&mut plan, env, &folder, &file::resolve(&output))?;
    copy::take_out_of(&mut plan, env, &folder, &mut files);
    note_surprises(&mut plan, &files);
    let archive = zip_of(&files, &name)?;
    plan.note(format!(
        "It holds {} in {}.",
        text::count(files.leaves.len(), "file"),
        text::size(archive.len() as u64)
    ));
    plan.write(&output, archive)?;
    for inside in files.leaves.keys() {
        for step in inside.ancestors() {
            plan.keep_as_private(&output, &folder.join(step))?;
        }
    }
    listing.note_namesakes(&mut plan, env, skill);
    Ok(plan)
}

/// Refuses a skill that cannot be uploaded, and gives the warnings of one that can.
fn check(skill: &Skill, rules: &CheckRules) -> Result<Vec<Problem>> {
    let refusal = |problems: &[&Problem]| {
        let causes: Vec<_> = problems
            .iter()
            .map(|problem| problem.with_place())
            .collect();
        Error::refused(format!(
            "{} was not packed: {}",
            skill.name(),
            causes.join("; ")
        ))
    };

    let problems = skill.thorough_problems(rules);
    let errors: Vec<_> = problems
        .iter()
        .filter(|problem| problem.is_error())
        .collect();
    if let Some(first) = errors.first() {
        return Err(refusal(&errors).hint(first.code.remedy()));
    }

    let refused = upload::problems_in_packing(&skill.source()?, &skill.file.header);
    if !refused.is_empty() && !rules.ignored.contains(&Code::UploadRefused) {
        return Err(refusal(&Vec::from_iter(&refused)).hint(Remedy::PackAnyway));
    }
    Ok(problems)
}

/// Where the archive goes. Only an earlier archive of the same skill is ever replaced.
fn output_path(env: &Env, wanted: Option<&Path>, name: &str) -> Result<PathBuf> {
    let wanted = wanted.unwrap_or(env.folder());
    if wanted == Path::new("-") {
        return Err(Error::failed("an archive cannot be printed").hint("Name a file."));
    }

    let mut path = env.expand(wanted);
    if path.is_dir() || wanted.to_string_lossy().ends_with('/') {
        path.push(format!("{name}.skill"));
    }

    let has_content = path.metadata().is_ok_and(|metadata| metadata.len() > 0);
    if has_content && !is_archive_of(&path, name) {
        let message = format!(
            "{} is there already, and is no archive of {name}",
            env.short(&path)
        );
        return Err(Error::refused(message).hint("Choose another name."));
    }
    Ok(path)
}

fn is_archive_of(path: &Path, name: &str) -> bool {
    let Ok(opened) = File::open(path) else {
        return false;
    };
    let Ok(archive) = ZipArchive::new(opened) else {
        return false;
    };
    let skill_file = format!("{name}/{SKILL_FILE}");
    archive.index_for_name(&skill_file).is_some()
}

/// The files to pack, from the skill's folder. A link to a file counts as that file, and one to a folder is left out.
fn files_of(plan: &mut Plan, env: &Env, folder: &Path, output: &Path) -> Result<Tree> {
    let walk = WalkDir::new(folder).min_depth(1).sort_by_file_name();
    let mut paths = Vec::new();
    for entry in walk.into_iter().filter_entry(|entry| !is_left_out(entry)) {
        let entry = entry.at("read", folder)?;
        let path = entry.path();
        if entry.file_type().is_dir() || path == output {
            continue;
        }

        let inside = file::relative(folder, path);
        if !path.is_file() {
            plan.note(format!(
                "{} is left out, since it is no file.",
                inside.display()
            ));
        } else if file::has_extension(path, &["skill"]) {
            plan.note(format!(
                "{} is left out, since it is an archive.",
                inside.display()
            ));
        } else {
            paths.push(entry.into_path());
        }
    }

    let private = files::private_among(env, folder, &paths);
    let mut files = Tree::default();
    let mut quota = Quota::default();
    for path in paths {
        if let Some(privacy) = private.get(&path) {
            plan.withhold(env, &path, *privacy);
            continue;
        }
        if path.is_symlink() {
            ensure_link_stays_near(env, folder, &path)?;
        }
        quota.spend(1, path.metadata().at("read", &path)?.len(), folder)?;
        if let Node::File(blob) = Node::read(&file::resolve(&path))? {
            files
                .leaves
                .insert(file::relative(folder, &path), Leaf::File(blob));
        }
    }
    Ok(files)
}

fn is_left_out(entry: &DirEntry) -> bool {
    let name = entry.file_name();
    !Reading::Own.takes(name)
        || (entry.depth() == 1 && LEFT_OUT_AT_TOP.iter().any(|left_out| name == *left_out))
        || file::has_extension(entry.path(), &["pyc"])
}

/// Refuses a link that leads out of the skill and its project, since the archive could hand on a private file.
fn ensure_link_stays_near(env: &Env, folder: &Path, link: &Path) -> Result<()> {
    let target = file::resolve(link);
    let is_in_project = env.is_in_project(folder) && env.is_in_project(&target);
    let is_gits = FileRole::of(&file::relative(folder, &target)) == FileRole::Git;
    if (target.starts_with(folder) || is_in_project) && !is_gits {
        return Ok(());
    }
    let message = format!(
        "{} leads out of the skill and its project, to {}",
        env.short(link),
        env.short(&target)
    );
    Err(Error::refused(message).hint("Put a copy in its place if it is meant to be packed."))
}

/// Notes the files that the skill's author may not expect in the archive.
fn note_surprises(plan: &mut Plan, files: &Tree) {
    let mut hidden = Vec::new();
    let mut inner_skills = Vec::new();
    for (path, blob) in files.files() {
        if blob.text().is_some_and(secret::has_issued_key) {
            plan.note(format!(
                "{} holds what looks like a secret.",
                path.display()
            ));
        }
        let is_hidden = path
            .iter()
            .any(|part| part.as_encoded_bytes().starts_with(b"."));
        if is_hidden {
            hidden.push(path.to_string_lossy());
        } else if is_skill_file(path) && path.iter().count() > 1 {
            inner_skills.push(path.to_string_lossy());
        }
    }

    if !hidden.is_empty() {
        plan.note(format!(
            "Hidden files are packed too: {}.",
            text::some_of(&hidden)
        ));
    }
    if !inner_skills.is_empty() {
        plan.note(format!(
            "Warning: Claude's upload refuses an archive with a second SKILL.md, and this one has {}.", text::some_of(&inner_skills) ));
    }
    if files.leaves.len() > MOST_FILES_IN_UPLOAD {
        plan.note(format!("Warning: Claude's upload refuses an archive with more than {MOST_FILES_IN_UPLOAD} files."));
    }
}

/// The archive's bytes. They hold no dates, so the same files always give the same archive.
fn zip_of(files: &Tree, name: &str) -> Result<Vec<u8>> {
    let failure = |cause: ZipError| Error::failed(format!("the archive cannot be made: {cause}"));

    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (path, blob) in files.files() {
        let Some(mut entry_name) = path.to_str() else {
            let error = Error::refused(format!("the name of {} is not UTF-8", path.display()));
            return Err(error.hint("Rename the file."));
        };

        let mut content = &*blob.bytes;
        if entry_name.eq_ignore_ascii_case(SKILL_FILE) {
            // The upload finds the file only by this very name, and its frontmatter only at the very start.
            entry_name = SKILL_FILE;
            content = content.strip_prefix(text::BOM).unwrap_or(content);
        }

        let mode = blob.portable_mode().unwrap_or(0o644);
        let options = SimpleFileOptions::default()
            .compression_method(CompressionMethod::Deflated)
            .last_modified_time(DateTime::default())
            .unix_permissions(mode);

        archive
            .start_file(format!("{name}/{entry_name}"), options)
            .map_err(failure)?;
        archive.write_all(content).at("pack", path)?;
    }
    Ok(archive.finish().map_err(failure)?.into_inner())
}
