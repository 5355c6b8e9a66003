//! What every list has around it: its filters, and links to its other pages.

use maud::{Markup, html};
use seamwatch_model::query::{Listing, Page};

use super::frame::Frame;
use super::links::{parameters, varied};
use super::phrases::spaced;

impl Frame {
    /// The filters in force that no control shows, each as a link that lifts it.
    pub fn narrowing(&self, listing: &Listing) -> Markup {
        let named = [("agent", &listing.agent), ("session", &listing.session)];
        let named = named.into_iter().filter_map(|(name, value)| Some((name, value.clone()?)));
        let others = ["open", "receiver", "alert", "project", "parent_session", "parent_agent"];
        let others = others.into_iter().filter_map(|name| Some((name, self.parameter(name)?)));
        let filters: Vec<_> = named.chain(others).collect();
        html! {
            @if !filters.is_empty() {
                ul.filters aria-label="Filters" {
                    @for (name, value) in &filters {
                        li {
                            a href=(varied(&self.uri, name, None)) title="Lift this filter" {
                                (filter_in_words(name, value))
                            }
                        }
                    }
                }
            }
        }
    }

    fn parameter(&self, name: &str) -> Option<String> {
        parameters(&self.uri).find(|(other, _)| other == name).map(|(_, value)| value.into_owned())
    }

    /// Hidden fields with which a form that sets the parameter `name` keeps all the others.
    pub fn other_filters(&self, name: &str) -> Markup {
        let kept = parameters(&self.uri).filter(|(other, _)| other != name && other != "cursor");
        html! { @for (name, value) in kept { input type="hidden" name=(name) value=(value); } }
    }

    /// Links to the other pages of a list, whose section has the id `section`.
    pub fn pager<T>(&self, section: &str, listing: &Listing, page: &Page<T>) -> Markup {
        self.pager_by("cursor", section, listing, page)
    }

    /// As [`Self::pager`], for a list whose cursor is the parameter `name`.
    pub fn pager_by<T>(
        &self,
        name: &str,
        section: &str,
        listing: &Listing,
        page: &Page<T>,
    ) -> Markup {
        let link = |cursor| format!("{}#{section}", varied(&self.uri, name, cursor));
        // What a cursor led to may all have left the list since.
        let is_stranded = listing.cursor.is_some() && page.items.is_empty();
        let has_earlier = page.previous.is_some() || is_stranded;
        html! {
            @if has_earlier || page.next.is_some() {
                nav.pager aria-label={ "Pages of " (section) } {
                    @if has_earlier { a href=(link(None)) { "First page" } }
                    @if let Some(previous) = &page.previous {
                        a href=(link(Some(previous))) rel="prev" { "← Previous" }
                    }
                    @if let Some(next) = &page.next {
                        a href=(link(Some(next))) rel="next" { "Next →" }
                    }
                }
            }
        }
    }

    /// Links that set the list's parameter `name` to each of `values`, or leave it out.
    pub fn choices<T>(&self, name: &str, section: &str, values: &[T], chosen: Option<T>) -> Markup
    where
        T: Copy + PartialEq + Into<&'static str>,
    {
        let options = [None].into_iter().chain(values.iter().copied().map(Some));
        html! {
            nav.choices aria-label={ "Filter by " (name) } {
                @for option in options {
                    @let value = option.map(T::into);
                    @let current = (option == chosen).then_some("true");
                    @let link = varied(&self.uri, name, value);
                    a href={ (link) "#" (section) } aria-current=[current] {
                        @match value { Some(value) => (spaced(value)), None => { "any " (name) } }
                    }
                }
            }
        }
    }
}

fn filter_in_words(name: &str, value: &str) -> String {
    match (name, value) {
        ("open", "true") => "open only".to_owned(),
        ("open", _) => "resolved only".to_owned(),
        _ => format!("{}: {value}", spaced(name)),
    }
}
