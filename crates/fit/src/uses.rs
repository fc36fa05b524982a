//! How a program uses each of its values: through locals, into the modules that it calls, and out of their outputs.

use std::collections::HashMap;
use std::path::Path;

use chaos_hcl::{Block, Index, Module, Values};
use hcl_edit::expr::Expression;
use itertools::Itertools;

use crate::references::{collections, demanding, key_name, parts, through, ways_in};
use crate::shape::{Shape, Step, Type, Way, way_to};

/// A use is followed back through this many steps at least.
const ROUNDS: usize = 16;
// Names that no program can have. Under them stands what is asked of resources' arguments, of outputs, and of calls' arguments.
pub const ARGUMENTS: &str = "#arguments";
pub const OUTPUTS: &str = "#outputs";
pub const CALLS: &str = "#calls";
/// How the names of arguments end that take a list.
#[rustfmt::skip]
const LIST_ARGUMENTS: &[&str] = &[
    "_ids", "_arns", "_list", "actions", "addresses", "aliases", "availability_zones", "cidr_blocks", "identifiers",
    "records", "resources", "security_groups", "subject_alternative_names", "subnets", "values",
];

/// By the folder of a module: all its references as one tree.
pub type Uses<'a> = HashMap<&'a Path, Shape>;

/// The value at `from` ends up at `to`, so it must be all that is asked of that.
struct Flow<'a> {
    from: (&'a Path, Way),
    to: (&'a Path, Way),
}

/// What a variable's `type` says. Attributes that are optional are not asked for.
fn of_type(declared: &Expression) -> Shape {
    let mut shape = Shape::default();
    let call = declared.as_func_call().and_then(|call| Some((call.name.name.as_str(), call.args.get(0)?)));
    let word = declared.as_variable().map(|own| own.as_str()).or(declared.as_str());
    let mut add = |step: Step, inner: Option<&Expression>| {
        shape.add(&[step]).merge(&inner.map(of_type).unwrap_or_default());
    };
    match (word.or(call.map(|(name, _)| name)).unwrap_or_default(), call.map(|(_, inner)| inner)) {
        ("string", _) => add(Step::Is(Type::Text), None),
        ("number", _) => add(Step::Is(Type::Number), None),
        ("bool", _) => add(Step::Is(Type::Flag), None),
        ("list" | "set", item) => add(Step::Item, item),
        ("map", item) => {
            [(Step::Is(Type::Map), None), (Step::Each, item)].into_iter().for_each(|(step, own)| add(step, own))
        }
        ("object", Some(Expression::Object(fields))) => {
            add(Step::Is(Type::Map), None);
            for (key, own) in fields.iter().filter(|(_, own)| !is_optional(own.expr())) {
                key_name(key).inspect(|name| add(Step::Field(name.to_string()), Some(own.expr())));
            }
        }
        _ => {}
    }
    shape
}

pub fn is_optional(declared: &Expression) -> bool {
    declared.as_func_call().is_some_and(|call| call.name.name.as_str() == "optional")
}

/// What `of_attribute` finds in a block and in those inside it, with `each.value` and its like followed.
fn gather<T: Clone>(block: &Block, of_attribute: &impl Fn(&str, &Expression) -> Vec<(Way, T)>) -> Vec<(Way, T)> {
    let own = block.attributes.iter().flat_map(|(name, expression)| of_attribute(name, expression));
    let found = own.chain(block.blocks.iter().flat_map(|inner| gather(inner, of_attribute)));
    let Some(items) = block.attributes.get("for_each").map(collections) else { return found.collect() };
    let name = if block.kind == "dynamic" { block.label() } else { "each" };
    let followed =
        |(way, rest): (Way, T)| through(way, &[name, "value"], &items).into_iter().map(move |way| (way, rest.clone()));
    found.flat_map(followed).collect()
}

/// IAM's own resources take a role by its name, where others take its ARN.
pub fn telling_name<'a>(block: &Block, argument: &'a str) -> &'a str {
    match argument {
        "role" if block.label().starts_with("aws_iam_") => "role_name",
        "roles" if block.label().starts_with("aws_iam_") => "role_names",
        other => other,
    }
}

fn own_uses(module: &Module, is_lenient: bool) -> Shape {
    let mut all = Shape::default();
    for block in module.all_blocks().filter(|block| block.kind != "variable") {
        let ways = gather(block, &|_, own| ways_in(own, is_lenient).into_iter().map(|way| (way, ())).collect());
        let demanded = |name, step| demanding(block.attributes.get(name).filter(|own| own.is_traversal())?, step);
        let counted = [demanded("for_each", Step::Is(Type::Map)), demanded("count", Step::Is(Type::Number))];
        for way in ways.into_iter().map(|(way, ())| way).chain(counted.into_iter().flatten()) {
            all.add(&way);
        }
    }
    for variable in module.blocks("variable") {
        let declared = variable.attributes.get("type").map(of_type).unwrap_or_default();
        all.add(&way_to(&["var", variable.label()])).merge(&declared);
    }
    let inner = module.all_blocks().flat_map(Block::and_inner);
    for name in inner.flat_map(|block| block.attributes.keys().map(|name| telling_name(block, name))).unique() {
        let argument = all.add(&way_to(&[ARGUMENTS, name]));
        argument.add(&[Step::Argument(name.into())]);
        if LIST_ARGUMENTS.iter().any(|ending| name.ends_with(ending)) {
            argument.add(&[Step::Item]);
        }
    }
    all
}

fn flows(index: &Index) -> Vec<Flow<'_>> {
    static NONE: std::sync::LazyLock<Values> = std::sync::LazyLock::new(Values::new);
    let (mut flows, mut across) = (Vec::new(), Vec::new());
    let mut add = |dir, block: &Block, place: &dyn Fn(&str) -> Way| {
        let found = gather(block, &|name, expression| parts(expression, place(name)));
        let named = found.into_iter().filter(|(from, _)| from.len() > 1);
        flows.extend(named.map(|(from, to)| Flow { from: (dir, from), to: (dir, to) }));
    };
    for module in index.modules.iter().unique_by(|module| module.dir()) {
        let dir = module.dir();
        module.blocks("locals").for_each(|block| add(dir, block, &|name| way_to(&["local", name])));
        module.blocks("module").for_each(|call| add(dir, call, &|name| way_to(&[CALLS, call.label(), name])));
        for output in module.blocks("output") {
            add(dir, output, &|name| way_to(&[OUTPUTS, if name == "value" { output.label() } else { "" }]));
        }
        for block in ["resource", "data", "provider"]
            .into_iter()
            .flat_map(|kind| module.blocks(kind))
            .filter(|own| own.label().starts_with("aws"))
        {
            add(dir, block, &|name| way_to(&[ARGUMENTS, telling_name(block, name)]));
        }
    }
    let calls = index.scopes(&NONE).filter_map(|scope| Some((scope.module(), scope.call()?)));
    for (module, (caller, call)) in calls.unique_by(|(_, (caller, call))| (caller.module().dir(), call.label())) {
        let (inner, outer) = (module.dir(), caller.module().dir());
        for name in call.attributes.keys() {
            across.push(Flow {
                from: (outer, way_to(&[CALLS, call.label(), name])),
                to: (inner, way_to(&["var", name])),
            });
        }
        let instance =
            ["count", "for_each"].iter().any(|name| call.attributes.contains_key(*name)).then_some(Step::Each);
        for output in module.blocks("output") {
            let place =
                [way_to(&["module", call.label()]), Vec::from_iter(instance.clone()), way_to(&[output.label()])];
            across.push(Flow { from: (inner, way_to(&[OUTPUTS, output.label()])), to: (outer, place.concat()) });
        }
    }
    flows.extend(across);
    flows
}

fn follow<'a>(uses: &mut Uses<'a>, flows: &[&Flow<'a>]) {
    for _ in 0..ROUNDS {
        let mut has_grown = false;
        for Flow { from, to } in flows {
            let asked = uses[to.0].at(&to.1);
            has_grown |= uses.entry(from.0).or_default().add(&from.1).merge(&asked);
        }
        if !has_grown {
            break;
        }
    }
}

pub fn of(index: &Index) -> Uses<'_> {
    let (flows, modules) = (flows(index), index.modules.iter().unique_by(|module| module.dir()).collect_vec());
    let mut uses: Uses = modules.iter().map(|module| (module.dir(), own_uses(module, false))).collect();
    // What another module only tries to read is an option, and is best left unset.
    let with_options: Uses = modules.iter().map(|module| (module.dir(), own_uses(module, true))).collect();
    let is_option = |(dir, way): &(&Path, Way)| with_options[dir].reaches(way) && !uses[dir].reaches(way);
    let needed = flows.iter().filter(|flow| !is_option(&flow.from)).collect_vec();
    follow(&mut uses, &needed);
    for (dir, shape) in &with_options {
        uses.entry(dir).or_default().merge(shape);
    }
    follow(&mut uses, &flows.iter().filter(|flow| flow.from.0 == flow.to.0).collect_vec());
    uses
}
