//! Takes an object apart field by field, noting each problem under the field's path.

use std::{fmt, mem};

use seamwatch_model::event::Weights;
use seamwatch_model::limits::PROBLEMS_LISTED;

use super::Problem;
use super::json::{Json, Members, excerpt};
use super::patterns::Patterns;
use super::scalar::{self, Fault};

/// What there is to say about one event.
pub struct Report<'w> {
    index: usize,
    pub problems: Vec<Problem>,
    /// The first of the problems that is a matter of size.
    pub past_limit: Option<Problem>,
    warnings: &'w mut Vec<String>,
    patterns: &'w mut Patterns,
}

impl<'w> Report<'w> {
    pub fn new(index: usize, warnings: &'w mut Vec<String>, patterns: &'w mut Patterns) -> Self {
        Self { index, problems: Vec::new(), past_limit: None, warnings, patterns }
    }

    /// The value of `result`, or a problem with `field`.
    pub fn check<T>(&mut self, field: impl fmt::Display, result: Result<T, Fault>) -> Option<T> {
        result.map_err(|fault| self.refuse(&field, fault)).ok()
    }

    #[cold]
    fn refuse(&mut self, field: &dyn fmt::Display, fault: Fault) {
        if self.problems.len() == PROBLEMS_LISTED {
            return;
        }
        let too_large = matches!(fault, Fault::TooLarge(_));
        let (Fault::Invalid(message) | Fault::TooLarge(message)) = fault;
        let problem = Problem { index: self.index, field: field.to_string(), message };
        if too_large {
            self.past_limit.get_or_insert_with(|| problem.clone());
        }
        self.problems.push(problem);
    }

    /// Adds `warning`, unless it has been given or the list is full.
    pub fn warn(&mut self, warning: fmt::Arguments<'_>) {
        if self.warnings.len() < PROBLEMS_LISTED {
            let warning = warning.to_string();
            if !self.warnings.contains(&warning) {
                self.warnings.push(warning);
            }
        }
    }
}

/// Where an object sits in its event. It is written as the start of its fields' paths.
#[derive(Clone, Copy)]
pub enum Place {
    Event,
    Usage,
    Tool(usize),
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Event => Ok(()),
            Self::Usage => f.write_str("usage."),
            Self::Tool(position) => write!(f, "tools[{position}]."),
        }
    }
}

/// The fields of an object that have not been read yet.
pub struct Fields<'a, 'r, 'w> {
    members: Members<'a>,
    place: Place,
    pub report: &'r mut Report<'w>,
}

impl<'a, 'r, 'w> Fields<'a, 'r, 'w> {
    pub fn open(json: Json<'a>, place: Place, report: &'r mut Report<'w>) -> Option<Self> {
        let Json::Object(members) = json else {
            let path = place.to_string();
            report.refuse(&path.trim_end_matches('.'), Fault::expected("an object", &json));
            return None;
        };
        Some(Self { members, place, report })
    }

    /// Removes a field, in any letter case. Of repeated ones the last counts; `null` is absent.
    pub fn take(&mut self, name: &str) -> Option<Json<'a>> {
        let mut found = Json::Null;
        for (key, value) in &mut self.members {
            if key.eq_ignore_ascii_case(name) {
                found = mem::take(value);
            }
        }
        (!found.is_null()).then_some(found)
    }

    pub fn check<T>(&mut self, name: &str, result: Result<T, Fault>) -> Option<T> {
        self.report.check(format_args!("{}{name}", self.place), result)
    }

    pub fn refuse(&mut self, name: &str, message: &str) {
        self.check::<()>(name, Err(Fault::Invalid(message.to_owned())));
    }

    pub fn optional<T>(&mut self, name: &str, read: impl Reader<T>) -> Option<T> {
        let json = self.take(name)?;
        self.check(name, read(json))
    }

    /// Like `optional`, for a field in which a blank string is a way to write "none".
    pub fn unless_blank<T>(&mut self, name: &str, read: impl Reader<T>) -> Option<T> {
        let json = self.take(name).filter(|json| !json.is_blank())?;
        self.check(name, read(json))
    }

    pub fn pattern(&mut self, name: &str) -> Option<String> {
        let json = self.take(name).filter(|json| !json.is_blank())?;
        let pattern = self.report.patterns.read(json);
        self.check(name, pattern)
    }

    pub fn required<T>(&mut self, name: &str, read: impl Reader<T>) -> Option<T> {
        let json = self.take(name).ok_or_else(|| Fault::Invalid("is required".to_owned()));
        self.check(name, json.and_then(read))
    }

    /// The items of an array; none if the field is absent or at fault.
    pub fn items(&mut self, name: &str, json: Option<Json<'a>>, limit: usize) -> Vec<Json<'a>> {
        let items = match json {
            None => return Vec::new(),
            Some(Json::Array(items)) => {
                scalar::at_most(limit, items.len(), "items").map(|()| items)
            }
            Some(other) => Err(Fault::expected("an array", &other)),
        };
        self.check(name, items).unwrap_or_default()
    }

    /// Reads each of `items`, which came from the field `name`.
    pub fn each<T>(&mut self, name: &str, items: Vec<Json<'a>>, read: impl Reader<T>) -> Vec<T> {
        let items = items.into_iter().enumerate();
        items
            .filter_map(|(at, item)| self.report.check(format_args!("{name}[{at}]"), read(item)))
            .collect()
    }

    /// An object of weights, each of whose keys `read_key` accepts.
    pub fn weights(
        &mut self,
        name: &str,
        json: Option<Json<'a>>,
        limit: usize,
        read_key: impl Reader<String>,
    ) -> Weights {
        let members = match json {
            None => return Weights::new(),
            Some(Json::Object(members)) => {
                scalar::at_most(limit, members.len(), "entries").map(|()| members)
            }
            Some(other) => Err(Fault::expected("an object of names and numbers", &other)),
        };
        let members = self.check(name, members).unwrap_or_default();
        members
            .into_iter()
            .filter(|(_, value)| !value.is_null())
            .filter_map(|(key, value)| {
                let path = fmt::from_fn(|f| write!(f, "{name}.{}", excerpt(&key)));
                let weight = self.report.check(&path, scalar::weight(value))?;
                let key = self.report.check(&path, read_key(Json::String(key.as_ref().into())))?;
                Some((key, weight))
            })
            .collect()
    }

    /// Warns of each field that nothing has read. `owner` names what they were found in.
    pub fn close(self, owner: impl fmt::Display) {
        for (key, _) in self.members.iter().filter(|(_, value)| !value.is_null()) {
            let key = fmt::from_fn(|f| f.write_str(&excerpt(key)));
            self.report.warn(format_args!("`{key}` is not a field of {owner} and was ignored"));
        }
    }
}

/// One of the functions in [`scalar`].
pub trait Reader<T>: Fn(Json<'_>) -> Result<T, Fault> {}

impl<T, F: Fn(Json<'_>) -> Result<T, Fault>> Reader<T> for F {}
