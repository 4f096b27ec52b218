//! Writes what an undo has worked out.

use toolscout_config::ConfigFile;
use toolscout_files::{remove, swap};

use super::{Error, Return, Undo, at, digest};

impl Undo {
    pub fn apply(mut self) -> Result<Vec<Return>, Error> {
        for file in self.files.iter_mut().filter(|file| file.is_edited()) {
            let backups = self.record.backups.iter().rev().filter(|it| it.file == file.path());
            // Where no one has written the file since, a backup has its very bytes.
            let (mut bytes, mut had_folder) = (file.original().map(Vec::from), true);
            for backup in backups {
                let is_next = bytes.as_deref().map(digest).as_ref() == Some(&backup.digest);
                if let Some(before) = self.record.before(backup).filter(|_| is_next) {
                    (bytes, had_folder) = (before.original().map(Vec::from), backup.had_folder);
                }
            }
            let (path, earliest) =
                (file.path().to_owned(), ConfigFile::of_bytes(file.path(), bytes)?);
            match earliest.original() {
                _ if earliest.root() != file.root() => file.save()?,
                Some(bytes) => {
                    if !swap(&path, file.original(), bytes).map_err(at(&path))? {
                        return Err(toolscout_config::Error::Changed { path }.into());
                    }
                }
                None => {
                    if ConfigFile::open(&path)?.original() != file.original() {
                        return Err(toolscout_config::Error::Changed { path }.into());
                    }
                    remove(&path).map_err(at(&path))?;
                    // This fails, as it should, for a folder that has come to hold something else.
                    path.parent().filter(|_| !had_folder).map(std::fs::remove_dir);
                }
            }
        }
        for Return { profile, .. } in self.returns.iter().filter(|it| !it.keeps_profile) {
            remove(profile).map_err(at(profile))?;
        }
        self.record.delete()?;
        Ok(self.returns)
    }
}
