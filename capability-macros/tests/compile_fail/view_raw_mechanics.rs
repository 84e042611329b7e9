use capability_runtime::view;

/// The page.
#[view(id = "page", expose(webmcp))]
trait Page {
    /// Press it.
    #[action(side_effect = "local_state")]
    fn click(&mut self);

    /// Enter text.
    #[action(side_effect = "local_state")]
    fn r#type(&mut self, text: String);

    /// Move the caret.
    #[action(side_effect = "local_state")]
    fn focus_search(&mut self);

    /// Read an element.
    #[observation]
    fn text(&self, css_selector: String) -> String;

    /// Save.
    #[action(side_effect = "local_state", selector = "#save")]
    fn save(&mut self);

    /// This one means something.
    #[action(side_effect = "local_state")]
    fn set_type(&mut self, kind: String);
}

fn main() {}
