//! Making what a fitted program is to find, through the API and outside the tool's state.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use anyhow::{Context, Result};
use chaos_core::assumption::Assumption;
use chaos_core::cloud::Cloud;
use chaos_engine::gateway::Supplier;
use chaos_engine::journal::{Event, Journal};
use chaos_fit::Fitted;
use serde_json::Value;

/// Those of one scenario. A second revision of the program, or a second stack, mostly needs the same ones.
pub(crate) struct StandIns {
    pub supplier: Supplier,
    cloud: Arc<dyn Cloud>,
    journal: Arc<Journal>,
    made: tokio::sync::Mutex<Made>,
}

#[derive(Default)]
struct Made {
    assumptions: HashSet<Assumption>,
    calls: HashSet<String>,
    /// By region.
    ids: HashMap<String, Ids>,
}

/// By the names that they are saved under. An ARN stands under that name with `.arn`.
type Ids = HashMap<String, String>;

fn fill_in(params: &mut Value, ids: &Ids) {
    match params {
        Value::String(text) => *text = text.strip_prefix('$').and_then(|name| ids.get(name)).unwrap_or(text).clone(),
        Value::Array(items) => items.iter_mut().for_each(|item| fill_in(item, ids)),
        Value::Object(fields) => fields.values_mut().for_each(|field| fill_in(field, ids)),
        _ => {}
    }
}

impl StandIns {
    pub fn new(supplier: Supplier, cloud: Arc<dyn Cloud>, journal: Arc<Journal>) -> Self {
        Self { supplier, cloud, journal, made: Default::default() }
    }

    pub async fn ids_in(&self, region: &str) -> Ids {
        self.made.lock().await.ids.get(region).cloned().unwrap_or_default()
    }

    pub async fn make(&self, fitted: Fitted) -> Result<()> {
        let mut made = self.made.lock().await;
        let assumptions = fitted.assumptions.into_iter().filter(|own| made.assumptions.insert(own.clone())).collect();
        self.journal.append(Event::Assumed { assumptions });
        self.supplier.supply_all_but(fitted.own_names);
        for mut own in fitted.stand_ins {
            if !made.calls.insert(format!("{} {} {}", own.region, own.action, own.params)) {
                continue;
            }
            let ids = made.ids.entry(own.region.clone()).or_default();
            fill_in(&mut own.params, ids);
            let own_name = own.save;
            let reply = self.supplier.make(own.action, &own.params, &own.region).await;
            let reply = reply.with_context(|| format!("cannot make a stand-in with {}", own.action))?;
            let attributes =
                self.cloud.read(&reply.created).await?.first().and_then(|made| self.cloud.attributes(made));
            ids.extend(attributes.and_then(|own| Some((format!("{own_name}.arn"), own["arn"].as_str()?.into()))));
            ids.extend(reply.marker.map(|made| (own_name, made.value)));
        }
        Ok(())
    }
}
