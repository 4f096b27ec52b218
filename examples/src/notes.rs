//! Tagged notes, kept in memory.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use serde::Serialize;

use crate::schema::{list, positive_integer, string};
use crate::toolbox::Effect::{Adds, Destroys, Reads};
use crate::toolbox::{Args, Toolbox, lines};

#[derive(Serialize)]
struct Note {
    title: String,
    body: String,
    tags: BTreeSet<String>,
}

#[derive(Default)]
pub struct Notebook {
    notes: BTreeMap<u64, Note>,
    last_id: u64,
}

impl Notebook {
    fn note(&mut self, args: &Args) -> Result<&mut Note> {
        let id = args.get("id")?;
        self.notes.get_mut(&id).with_context(|| format!("there is no note {id}"))
    }

    fn titles(&self, wanted: impl Fn(&Note) -> bool) -> String {
        let notes = self.notes.iter().filter(|(_, note)| wanted(note));
        lines(notes.map(|(id, note)| format!("{id}: {}", note.title)))
    }
}

pub fn toolbox() -> Toolbox<Notebook> {
    let id = || positive_integer("id", "The note's id, as create_note or list_notes gave it");
    let tags = || list("string", "tags", "Labels to file the note under");
    let mut tools =
        Toolbox::new("A scratch notebook. Notes last until the server stops.", Notebook::default());
    tools.add(
        Adds,
        "create_note",
        "Save a new note to remember something for later. Returns its id.",
        vec![
            string("title", "A short heading"),
            string("body", "The note's text").or(""),
            tags().or(Vec::<String>::new()),
        ],
        |book, args| {
            let (title, body) = (args.text("title")?, args.text("body")?);
            let note = Note { title, body, tags: args.get("tags")? };
            book.last_id += 1;
            book.notes.insert(book.last_id, note);
            Ok(format!("Created note {}.", book.last_id))
        },
    );
    tools.add(
        Reads,
        "get_note",
        "Read one note: its title, text and tags.",
        vec![id()],
        |book, args| Ok(serde_json::to_string(book.note(args)?)?),
    );
    tools.add(
        Destroys,
        "update_note",
        "Replace the whole text of a note. The old text is lost.",
        vec![id(), string("body", "The new text")],
        |book, args| {
            book.note(args)?.body = args.text("body")?;
            Ok("Updated.".into())
        },
    );
    tools.add(
        Adds,
        "append_to_note",
        "Add a line to the end of a note, keeping what it already says.",
        vec![id(), string("line", "The line to add")],
        |book, args| {
            let (note, line) = (book.note(args)?, args.text("line")?);
            note.body = note.body.lines().chain([line.as_str()]).collect::<Vec<_>>().join("\n");
            Ok("Appended.".into())
        },
    );
    tools.add(
        Adds,
        "tag_note",
        "Add tags to an existing note.",
        vec![id(), tags()],
        |book, args| {
            book.note(args)?.tags.extend(args.get::<Vec<String>>("tags")?);
            Ok("Tagged.".into())
        },
    );
    tools.add(Destroys, "delete_note", "Delete a note for good.", vec![id()], |book, args| {
        let note = book.notes.remove(&args.get("id")?).context("there is no such note")?;
        Ok(format!("Deleted \"{}\".", note.title))
    });
    tools.add(
        Reads,
        "list_notes",
        "List the ids and titles of saved notes, oldest first.",
        vec![string("tag", "Only notes with this tag").optional()],
        |book, args| {
            let tag: Option<String> = args.get("tag")?;
            Ok(book.titles(|note| tag.as_ref().is_none_or(|tag| note.tags.contains(tag))))
        },
    );
    tools.add(
        Reads,
        "search_notes",
        "Find the notes whose title or text contains a phrase, ignoring case.",
        vec![string("phrase", "The words to look for")],
        |book, args| {
            let phrase = args.text("phrase")?.to_lowercase();
            let holds = |text: &str| text.to_lowercase().contains(&phrase);
            Ok(book.titles(|note| holds(&note.title) || holds(&note.body)))
        },
    );
    tools
}
