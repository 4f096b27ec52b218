//! Read-only access to one folder.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use walkdir::{DirEntry, WalkDir};
use wildmatch::WildMatch;

use crate::schema::{positive_integer, string};
use crate::toolbox::Effect::Reads;
use crate::toolbox::{Args, Toolbox, lines};

pub struct Root(PathBuf);

impl Root {
    /// Resolves links first, so that none leads out of the folder.
    fn path(&self, args: &Args) -> Result<PathBuf> {
        let given = args.text("path")?;
        let path = self.0.join(&given).canonicalize().with_context(|| given.clone())?;
        ensure!(path.starts_with(&self.0), "{given} is outside the shared folder");
        Ok(path)
    }

    fn files(&self, args: &Args) -> Result<impl Iterator<Item = DirEntry>> {
        let entries = WalkDir::new(self.path(args)?).sort_by_file_name().into_iter().flatten();
        Ok(entries.filter(|entry| entry.file_type().is_file()))
    }

    fn relative(&self, path: &Path) -> String {
        path.strip_prefix(&self.0).unwrap_or(path).display().to_string()
    }
}

pub fn toolbox(root: &str) -> Result<Toolbox<Root>> {
    let root = Root(fs::canonicalize(root).with_context(|| format!("cannot open {root}"))?);
    let file = || string("path", "A file, relative to the shared folder");
    let folder = || string("path", "A folder, relative to the shared one").or(".");
    let limit = || positive_integer("limit", "The most lines to return").or(100);
    let mut tools = Toolbox::new("Read-only access to the files of one shared folder.", root);
    tools.add(
        Reads,
        "list_directory",
        "List what a folder holds. The names of subfolders end in a slash.",
        vec![folder()],
        |root, args| {
            let walk = WalkDir::new(root.path(args)?).min_depth(1).max_depth(1).sort_by_file_name();
            Ok(lines(walk.into_iter().flatten().map(|entry| {
                let slash = if entry.file_type().is_dir() { "/" } else { "" };
                format!("{}{slash}", entry.file_name().display())
            })))
        },
    );
    tools.add(
        Reads,
        "read_file",
        "Read the contents of a text file, or a range of its lines.",
        vec![file(), positive_integer("first_line", "The line to start at").or(1), limit()],
        |root, args| {
            let text = fs::read_to_string(root.path(args)?)?;
            let rest = text.lines().skip(args.get::<usize>("first_line")?.saturating_sub(1));
            Ok(rest.take(args.get("limit")?).collect::<Vec<_>>().join("\n"))
        },
    );
    tools.add(
        Reads,
        "file_info",
        "Tell a file's size in bytes and how long ago it was modified.",
        vec![file()],
        |root, args| {
            let metadata = fs::metadata(root.path(args)?)?;
            let age = metadata.modified()?.elapsed().unwrap_or_default();
            Ok(format!("{} bytes, modified {} seconds ago", metadata.len(), age.as_secs()))
        },
    );
    tools.add(
        Reads,
        "find_files",
        "Find files by name in a folder and its subfolders.",
        vec![string("pattern", "A file name with wildcards, such as *.rs"), folder(), limit()],
        |root, args| {
            let pattern = WildMatch::new(&args.text("pattern")?);
            let named = |file: &DirEntry| pattern.matches(&file.file_name().to_string_lossy());
            let found = root.files(args)?.filter(named).take(args.get("limit")?);
            Ok(lines(found.map(|file| root.relative(file.path()))))
        },
    );
    tools.add(
        Reads,
        "search_in_files",
        "Find the lines that contain a string in all text files under a folder, like grep.",
        vec![string("needle", "The exact string to look for"), folder(), limit()],
        |root, args| {
            let needle = args.text("needle")?;
            let found = root.files(args)?.flat_map(|file| {
                // Files that aren't text hold no lines.
                let text = fs::read_to_string(file.path()).unwrap_or_default();
                let name = root.relative(file.path());
                let matching = (1..).zip(text.lines()).filter(|(_, line)| line.contains(&needle));
                matching
                    .map(|(number, line)| format!("{name}:{number}: {line}"))
                    .collect::<Vec<_>>()
            });
            Ok(lines(found.take(args.get("limit")?)))
        },
    );
    tools.add(
        Reads,
        "disk_usage",
        "Add up how much space the files under a folder take.",
        vec![folder()],
        |root, args| {
            let sizes = root.files(args)?.map(|file| Ok(file.metadata()?.len()));
            Ok(format!("{} bytes", sizes.sum::<Result<u64>>()?))
        },
    );
    Ok(tools)
}
