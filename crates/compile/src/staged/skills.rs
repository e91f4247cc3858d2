//! The Skills that a package's Agents refer to, each with the files of its folder.

use std::collections::{HashMap, HashSet};

use toolwright_model::graph::Skill;

use super::resources::{Resources, SKILLS};
use super::{assets, markdown};
use crate::report::{Report, quoted};
use crate::yaml::Written;

#[derive(Default)]
pub(super) struct Skills<'f> {
    list: Vec<Skill>,
    /// By the name of its `SKILL.md`, a Skill's index in the list. One that is absent has been reported.
    by_file: HashMap<&'f str, Option<usize>>,
    /// For each in the list, the index of the first that has its name.
    namesakes: Vec<usize>,
    by_name: HashMap<String, usize>,
}

impl<'f> Skills<'f> {
    /// The indexes of one step's Skills.
    pub(super) fn read_list(
        &mut self,
        items: &[Written<'_>],
        resources: &mut Resources<'f>,
        report: &mut Report,
    ) -> Vec<usize> {
        let (mut indexes, mut names) = (Vec::new(), HashSet::new());
        for &item in items {
            let Some(index) = self.read(item, resources, report) else { continue };
            if !names.insert(self.namesakes[index]) {
                let message = format!("this step already has a Skill named {}", quoted(&self.list[index].name));
                report.invalid(item.position, message).hint("remove one, or change the `name` in its `SKILL.md`");
            }
            indexes.push(index);
        }
        indexes
    }

    pub(super) fn into_list(self) -> Vec<Skill> {
        self.list
    }

    fn read(&mut self, written: Written<'_>, resources: &mut Resources<'f>, report: &mut Report) -> Option<usize> {
        let file = resources.file(written, &SKILLS, report)?;
        *self.by_file.entry(file.name).or_insert_with(|| {
            let assets = assets::collect(file.name, resources.files, written.position, report);
            let markdown::Markdown { name, description, body: content } = markdown::read(file, report)?;
            let index = self.list.len();
            self.namesakes.push(*self.by_name.entry(name.clone()).or_insert(index));
            self.list.push(Skill { name, description: description.to_string(), content, assets });
            Some(index)
        })
    }
}
