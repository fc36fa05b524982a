//! Dashboards, which belong to the account and not to a region.

use super::*;

pub static KIND: Kind = Kind {
    name: "cloudwatch_dashboard",
    service: "cloudwatch",
    scope: Scope::Account,
    id: Id {
        named: Naming::At(&["DashboardName", "DashboardNames", "ResourceARN"]),
        arn: "cloudwatch::{account}:dashboard/{id}",
        input: |it| json!({"DashboardName": it.id}),
        ..Id::NAME
    },
    create: Create { actions: &["PutDashboard"], repeat: |_, _| Repeat::Overwrites, ..Create::PLAIN },
    read: Read {
        action: "GetDashboard",
        missing: Refusal { code: "ResourceNotFound", message: "Dashboard {id} does not exist" },
        ..Read::PLAIN
    },
    list: List { action: "ListDashboards", at: "DashboardEntries", ..List::PLAIN },
    tags: Some(TAGS),
    delete: Delete {
        actions: &["DeleteDashboards"],
        input: Some(|it| json!({"DashboardNames": [it.id]})),
        ..Delete::PLAIN
    },
    monthly_usd: 3.0,
    example: Example {
        needs: &[],
        input: |given| json!({"DashboardName": given.name, "DashboardBody": r#"{"widgets":[]}"#}),
    },
    embedded: Rules {
        make,
        listed: |scene, dashboard, input| {
            dashboard
                .id
                .starts_with(input["DashboardNamePrefix"].as_str().unwrap_or_default())
                .then(|| scene.show(dashboard))
        },
        handlers: &[("DeleteDashboards", delete)],
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

/// A widget's place and size, with the least and the most that each may be.
const GRID: [(&str, f64, f64); 4] =
    [("x", 0.0, 23.0), ("y", 0.0, f64::MAX), ("width", 1.0, 24.0), ("height", 1.0, 1000.0)];

fn make(scene: &mut Scene, dashboard: &mut Record, _: &Value) -> Outcome<()> {
    if dashboard.id.len() > 255 || !dashboard.id.chars().all(|own| own.is_ascii_alphanumeric() || "-_".contains(own)) {
        let rule = "It can only contain alphanumerics, dash (-) and underscore (_).";
        return refuse(
            "InvalidParameterValue",
            format!("The value for field DashboardName contains invalid characters. {rule}"),
        );
    }
    let Ok(body @ Value::Object(_)) = serde_json::from_str(dashboard.text("DashboardBody")) else {
        return refuse("InvalidParameterInput", "The field DashboardBody must be a valid JSON object");
    };
    let faults = faults(&body);
    if !faults.is_empty() {
        let message = format!(
            "The dashboard body is invalid, there are {} validation errors:\n{:#}",
            faults.len(),
            json!(faults)
        );
        return refuse("InvalidParameterInput", message);
    }
    let (arn, size) = (scene.arn(dashboard), dashboard.text("DashboardBody").len());
    dashboard.set(json!({"DashboardArn": arn, "LastModified": scene.timestamp(), "Size": size, "DashboardValidationMessages": []}));
    Ok(())
}

fn faults(body: &Value) -> Vec<Value> {
    let fault = |at: String, message: String| json!({"dataPath": at, "message": message});
    let lacks = |member| format!("Should have required property '{member}'");
    let Some(widgets) = body["widgets"].as_array() else { return vec![fault(String::new(), lacks("widgets"))] };
    let mut faults = Vec::new();
    for (number, widget) in widgets.iter().enumerate() {
        for (member, least, most) in GRID {
            let bound = match widget[member].as_f64() {
                Some(value) if value < least => format!("Should be >= {least}"),
                Some(value) if value > most => format!("Should be <= {most}"),
                _ => continue,
            };
            faults.push(fault(format!("/widgets/{number}/{member}"), bound));
        }
        let needed = match widget["type"].as_str() {
            Some("text") => "markdown",
            Some("metric") => "region",
            Some("log") => "query",
            Some("alarm") => "alarms",
            _ => continue,
        };
        if widget["properties"][needed].is_null() {
            faults.push(fault(format!("/widgets/{number}/properties"), lacks(needed)));
        }
    }
    faults
}

fn delete(scene: &mut Scene, input: &Value) -> Outcome {
    for name in path::texts(input, "DashboardNames") {
        scene.remove(&KIND, &name);
    }
    Ok(json!({}))
}
