//! The order in which to delete, and what someone else's resources rule out.

use std::collections::{HashMap, HashSet};

use petgraph::graph::{DiGraph, NodeIndex};

use chaos_core::cloud::{KEEP_TAG, Life, Resource};

pub struct Target {
    pub resource: Resource,
    /// Our own resources whose references to it must be cut first.
    pub mentioned_by: Vec<Resource>,
    /// Why it must be left alone.
    pub blocker: Option<String>,
    /// Whether something that a service made is still in it, and will go by itself.
    pub is_lingered_in: bool,
}

pub struct Plan {
    /// An edge leads from a resource to one that can go only after it.
    pub graph: DiGraph<Target, ()>,
    /// The targets and their parts: all that a delete may disturb.
    pub ours: HashSet<String>,
}

impl Plan {
    pub fn new(doomed: &[Resource], around: &[Resource]) -> Self {
        let mut graph = DiGraph::new();
        let target = |resource: &Resource| Target {
            resource: resource.clone(),
            mentioned_by: Vec::new(),
            blocker: None,
            is_lingered_in: false,
        };
        let nodes: HashMap<&str, NodeIndex> =
            doomed.iter().map(|resource| (resource.key(), graph.add_node(target(resource)))).collect();
        let known: HashMap<&str, &Resource> =
            around.iter().chain(doomed).map(|resource| (resource.key(), resource)).collect();
        // A part stands for its whole, unless it is itself to be kept.
        let whole_of = |resource: &Resource| {
            resource.part_of.clone().filter(|_| !resource.is_kept()).unwrap_or_else(|| resource.key().into())
        };
        let node_of = |resource: &Resource| nodes.get(whole_of(resource).as_str()).copied();
        let ours: HashSet<String> = known
            .values()
            .filter(|resource| node_of(resource).is_some())
            .map(|resource| resource.key().into())
            .collect();

        // A foreign VPC is not listed, so its default table or group speaks for itself. An interface whose owner is
        // not listed only lingers.
        let foreign_whole = |resource: &Resource| {
            let listed = known.get(whole_of(resource).as_str());
            listed.or(known.get(resource.key()).filter(|_| !resource.mentions.is_empty())).copied()
        };

        let mut mentions = HashSet::new();
        for resource in doomed.iter().chain(around).filter(|resource| resource.life != Life::Failed) {
            let used = resource.uses.iter().filter_map(|id| nodes.get(id.as_str()).copied());
            let mentioned = resource.mentions.iter().filter_map(|id| nodes.get(id.as_str()).copied());
            if let Some(node) = node_of(resource) {
                for other in used.filter(|other| *other != node) {
                    graph.update_edge(node, other, ());
                }
                for other in mentioned.filter(|other| mentions.insert((resource.key(), *other))) {
                    graph[other].mentioned_by.push(resource.clone());
                }
            } else if let Some(whole) = foreign_whole(resource).filter(|whole| whole.life == Life::Alive) {
                let why = if whole.is_kept() { format!("is tagged {KEEP_TAG}") } else { "is not ours".into() };
                for other in used.chain(mentioned) {
                    graph[other]
                        .blocker
                        .get_or_insert_with(|| format!("blocked by {} {}, which {why}", whole.handle.kind, whole.id()));
                }
            } else if resource.part_of.as_ref().is_some_and(|whole| !resource.uses.contains(whole)) {
                used.for_each(|other| graph[other].is_lingered_in = true);
            }
        }
        Self { graph, ours }
    }
}
