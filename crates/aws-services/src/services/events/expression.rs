//! Schedule expressions, as rules and the Scheduler take them.

use std::ops::RangeInclusive;

const MONTHS: [&str; 12] = ["JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"];
const DAYS: [&str; 7] = ["SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"];

pub(crate) enum Expression {
    /// `agrees` says whether the unit is singular just when the number is one.
    Rate {
        agrees: bool,
    },
    Cron,
    Once,
}

pub(crate) fn read(text: &str) -> Option<Expression> {
    match text.strip_suffix(')')?.split_once('(')? {
        ("rate", rate) => {
            let (number, unit) = rate.split_once(' ')?;
            let (number, singular) = (number.parse::<u32>().ok()?, unit.strip_suffix('s').unwrap_or(unit));
            let is_valid = number > 0 && ["minute", "hour", "day"].contains(&singular);
            is_valid.then_some(Expression::Rate { agrees: (number == 1) == (unit == singular) })
        }
        ("cron", fields) => is_cron(&fields.to_uppercase()).then_some(Expression::Cron),
        ("at", time) if !time.ends_with(char::is_alphabetic) => {
            humantime::parse_rfc3339(&format!("{time}Z")).ok().map(|_| Expression::Once)
        }
        _ => None,
    }
}

fn is_cron(text: &str) -> bool {
    let [minute, hour, day, month, weekday, year] = text.split_whitespace().collect::<Vec<_>>()[..] else {
        return false;
    };
    let is_weekday = |text| is_field(text, 1..=7, &DAYS);
    // One of the two days is given, and the other is a question mark.
    let has_day = match (day, weekday) {
        ("L" | "LW", "?") | ("?", "L") => true,
        (day, "?") => is_field(day.trim_start_matches("L-").trim_end_matches('W').trim_end_matches(",L"), 1..=31, &[]),
        ("?", weekday) => match weekday.split_once('#') {
            Some((weekday, week)) => is_weekday(weekday) && matches!(week.parse(), Ok(1..=5_u8)),
            None => is_weekday(weekday.trim_end_matches('L')),
        },
        _ => false,
    };
    let has_time = is_field(minute, 0..=59, &[]) && is_field(hour, 0..=23, &[]);
    has_day && has_time && is_field(month, 1..=12, &MONTHS) && is_field(year, 1970..=2199, &[])
}

fn is_field(field: &str, range: RangeInclusive<u32>, names: &[&str]) -> bool {
    let is_value = |text: &str| names.contains(&text) || text.parse().is_ok_and(|number| range.contains(&number));
    field.split(',').all(|item| {
        let (span, step) = item.split_once('/').unwrap_or((item, "1"));
        let is_every = span == "*" || span.is_empty() && item.starts_with('/');
        step.parse::<u32>().is_ok() && (is_every || span.splitn(2, '-').all(is_value))
    })
}
