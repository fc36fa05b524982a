//! Every kind's declaration, held against the API model and against the embedded cloud.

use chaos_aws_services::catalogue::{Kind, Standing, Target};
use chaos_aws_services::store::{fitted, tags_in};
use chaos_aws_services::{ec2, path, services};
use chaos_aws_wire::Shape;
use itertools::Itertools;
use serde_json::{Value, json};

use crate::account::{Account, operation};

fn shapes(kind: &Kind, action: &'static str) -> (&'static Shape, &'static Shape) {
    let (service, action) = kind.qualified(action);
    let operation = operation(&format!("{service}:{action}"));
    (operation.input().unwrap(), operation.output().unwrap())
}

#[track_caller]
fn at(kind: &Kind, shape: &'static Shape, path: &str) -> &'static Shape {
    let step = |outer: &'static Shape, name| Some(outer.element().unwrap_or(outer).member(name)?.shape());
    path.split_terminator('.').try_fold(shape, step).unwrap_or_else(|| panic!("{}: the model has no {path}", kind.name))
}

#[test]
fn every_declared_action_and_path_is_in_the_api_model() {
    for kind in services::kinds() {
        kind.actions().into_iter().for_each(|(action, _)| _ = shapes(kind, action));
        at(kind, shapes(kind, kind.list.action).1, kind.list.at);
        let description = at(kind, shapes(kind, kind.read.action).1, kind.read.at);
        if let Some(tags) = &kind.tags {
            at(kind, shapes(kind, kind.create.actions[0]).0, tags.on_create);
            at(kind, tags.list.map_or(description, |action| shapes(kind, action).1), tags.at);
            for (action, member) in [tags.add, tags.remove].into_iter().chain(tags.replace) {
                at(kind, shapes(kind, action).0, member);
            }
        }
        kind.offspring.iter().for_each(|offspring| _ = at(kind, description, offspring.at));
        kind.users.iter().for_each(|users| _ = at(kind, shapes(kind, users.action).1, users.at));
        for clear in kind.delete.first {
            shapes(kind, clear.list);
            shapes(kind, clear.remove);
        }
    }
    for service in services::ALL {
        for (action, _) in service.kinds.iter().flat_map(|kind| kind.embedded.handlers).chain(service.handlers) {
            operation(&if action.contains(':') { action.to_string() } else { format!("{}:{action}", service.id) });
        }
    }
    let names = services::kinds().map(|kind| kind.name).chain(ec2::kinds::ALL.iter().map(|kind| kind.name));
    assert_eq!(names.duplicates().collect_vec(), [""; 0]);
}

#[test]
fn the_members_that_name_an_entry_are_its_removals_and_give_its_key_back() {
    for (kind, part) in services::kinds().flat_map(|kind| kind.parts.iter().map(move |part| (kind, part))) {
        let key = part.key.unwrap_or_default().split_whitespace().enumerate().map(|(number, _)| number).join("/");
        let naming = part.naming(&key);
        assert_eq!(part.key_in(&naming), key, "{}", part.name);
        let members = naming.as_object().unwrap().keys();
        members
            .cartesian_product(part.remove)
            .for_each(|(member, remove)| _ = at(kind, shapes(kind, remove).0, member));
    }
}

fn listed(account: &mut Account, kind: &'static Kind) -> Vec<String> {
    let (place, mut holders) = (account.place.clone(), vec![json!({})]);
    for within in kind.listed_within() {
        let pages = holders.into_iter().map(|input| account.of(kind, within.action, input).unwrap());
        holders = pages.flat_map(|page| path::texts(&page, within.at)).map(|own| json!({within.member: own})).collect();
    }
    let inputs = holders.iter().flat_map(|holder| kind.list.spread(path::merged((kind.list.input)(&place), holder)));
    let items_of = |input: Value| {
        let page = account.of(kind, kind.list.action, input.clone()).unwrap();
        path::values(&page, kind.list.at).into_iter().map(|item| kind.list.completed(&input, item)).collect_vec()
    };
    let items = inputs.flat_map(items_of).filter(|item| (kind.list.keeps)(item, &place));
    items.filter_map(|item| kind.id.first_in(&item, &place)).collect()
}

#[test]
fn every_kinds_example_is_made_listed_tagged_and_deleted_by_its_declared_calls() {
    for kind in services::kinds() {
        let (mut account, name) = (Account::new(), kind.name);
        let ((id, arn), place) = (account.example(name, "example"), account.place.clone());
        let description = account.read(kind, &id).unwrap();
        let target = Target { kind, id: &id, place: &place, description: &description };
        assert_eq!((kind.standing)(&description), Standing::Alive, "{name}");
        let recognised =
            kind.id.in_state.map_or_else(|| kind.id.of(&arn, &place), |_| kind.id.first_in(&description, &place));
        assert_eq!(recognised.as_ref(), Some(&id), "{name}");
        assert!(kind.id.stamp_at.iter().all(|at| !path::at(&description, at).is_null()), "{name} has no stamp");
        assert!(listed(&mut account, kind).contains(&id), "{name} is not listed");

        if let Some(tags) = &kind.tags {
            let naming = tags.input.unwrap_or(kind.id.input)(&target);
            let mut input = naming.clone();
            *path::place(&mut input, tags.add.1) = tags.written(&id, json!({"team": "blue"}));
            account.of(kind, tags.add.0, fitted(shapes(kind, tags.add.0).0, input)).expect(name);
            let holder: Value = match tags.list {
                Some(action) => account.of(kind, action, fitted(shapes(kind, action).0, naming)).expect(name),
                None => account.read(kind, &id).unwrap(),
            };
            assert_eq!(json!(tags_in(path::holders(&holder, tags.at)[0])), json!({"team": "blue"}), "{name}");
        }
        kind.users.iter().for_each(|users| drop(account.of(kind, users.action, (users.input)(&target)).expect(name)));
        for clear in kind.delete.first {
            let page = match account.of(kind, clear.list, fitted(shapes(kind, clear.list).0, target.input())) {
                Err(error) if error.code == kind.read.missing.code => continue,
                page => page.expect(name),
            };
            (clear.inputs)(&target, &page)
                .into_iter()
                .for_each(|input| drop(account.of(kind, clear.remove, input).expect(name)));
        }
        account.of(kind, kind.delete.actions[0], kind.delete.input.unwrap_or(kind.id.input)(&target)).expect(name);
        account.wait("2h");
        let left = account.read(kind, &id).map(|description| (kind.standing)(&description));
        assert!(!matches!(left, Some(Standing::Alive | Standing::Deleting)), "{name} is still there");
    }
}
