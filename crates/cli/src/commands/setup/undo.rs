use anyhow::Result;
use toolscout_clients::Client;
use toolscout_clients::setup::{self, Return};

use super::Setup;
use super::report::{Report, Row, Section, Stage};

impl Setup {
    pub(super) fn take_back(&self, setup: &setup::Setup, report: &mut Report) -> Result<()> {
        let mut clients = Vec::new();
        for client in self.clients(|_| true) {
            match setup.undo(client) {
                Ok(None) => {}
                Ok(Some(undo)) => {
                    report.places.extend(sections(setup, client, &undo.returns, Stage::Planned));
                    clients.push(client);
                }
                Err(error) => report.errors.push(format!("{client}: {error}")),
            }
        }
        for section in &report.places {
            self.show(section.describe(&setup.machine) + "\n")?;
        }
        if !self.agrees(!clients.is_empty(), "Make the change?")? {
            return Ok(());
        }
        report.places.clear();
        for client in clients {
            // The client may have written its files while the question was open.
            match setup.undo(client).and_then(|undo| undo.map(|it| it.apply()).transpose()) {
                Ok(returns) => report.places.extend(sections(
                    setup,
                    client,
                    &returns.unwrap_or_default(),
                    Stage::Done,
                )),
                Err(error) => report.errors.push(format!("{client}: {error}")),
            }
        }
        self.show(report.next_steps())
    }
}

fn sections(
    setup: &setup::Setup,
    client: Client,
    returns: &[Return],
    stage: Stage,
) -> Vec<Section> {
    let section = |it: &Return| {
        let mut section = Section::new(client, &it.place, &it.gateway, it.profile.clone(), stage);
        let row = |(name, why): &(String, Option<&str>)| Row {
            name: name.clone(),
            action: "returns",
            reason: why.map(String::from),
        };
        (section.changes, section.servers) = (true, it.servers.iter().map(row).collect());
        section.servers.extend(it.left.iter().map(|(name, why)| Row {
            name: name.clone(),
            action: "stays",
            reason: Some(format!("in the profile: {why}")),
        }));
        section
            .edits
            .extend(it.place.file.exists().then(|| format!("remove the server {}", it.gateway)));
        let profile = setup.machine.show(&it.profile);
        match it.keeps_profile {
            true => section.notes.push(format!("{profile} is kept: it has edits that {client} may not get back, such as rules and new keys")),
            false => section.edits.push(format!("delete {profile}")),
        }
        section
    };
    returns.iter().map(section).collect()
}
