//! What only the whole catalogue can show to be wrong with a view.

use capability_runtime::Registry;
use capability_runtime::manifest::Manifest;
use capability_runtime::prelude::*;
use capability_runtime::view::MountError;

use crate::app::{App, Pending, Table};

#[track_caller]
fn assert_problems(registry: Registry, expected: &[&str]) {
    let error = Manifest::of(Governance::new(registry)).unwrap_err();
    assert_eq!(error.problems().len(), expected.len(), "{error}");
    for expected in expected {
        assert!(
            error.problems().iter().any(|problem| problem.contains(expected)),
            "{expected}: {error}"
        );
    }
}

mod disagreeing {
    use super::*;

    /// Pay.
    #[capability(side_effect = "write", risk = "low", expose(direct))]
    fn closed(_id: u64) {}

    /// Pay.
    #[capability(side_effect = "write", risk = "low", expose(contextual, webmcp))]
    fn open(_id: u64) {}

    /// Pay.
    #[capability(side_effect = "write", risk = "low", expose(contextual, mcp))]
    fn fine(_id: u64) {}

    /// A dialog.
    #[view(id = "dialog", expose(ai_sdk, webmcp))]
    trait Dialog {
        #[reference(capability = closed, bind("id"))]
        fn a(&self) -> u64;
        #[reference(capability = open, bind("id"))]
        fn b(&self) -> u64;
        #[reference(capability = fine, bind("invoice"))]
        fn c(&self) -> u64;
        #[reference(capability = crate::app::write_off, bind("invoice_id"))]
        fn d(&self) -> u64;
    }

    #[test]
    fn a_reference_must_agree_with_its_capability() {
        assert_problems(
            capabilities![self],
            &[
                "add `contextual` to its `expose(…)`",
                "`open` is itself exposed on `webmcp`",
                "`invoice` is not a key of the input of `fine`, which has [`id`]",
                "`write_off` is not admitted",
            ],
        );
    }
}

mod colliding {
    use super::*;

    /// Look.
    #[capability(side_effect = "read", risk = "low", expose(contextual))]
    fn view_a_b_d() {}

    /// Pay.
    #[capability(side_effect = "write", risk = "low", expose(contextual))]
    fn pay() {}

    /// One.
    #[view(id = "a.b", expose(ai_sdk))]
    trait One {
        /// Look.
        #[observation]
        fn c(&self);
        /// Look.
        #[observation]
        fn d(&self);
        #[reference(capability = pay, bind())]
        fn pay(&self);
    }

    /// Two.
    #[view(id = "a", expose(ai_sdk))]
    trait Two {
        /// Look.
        #[observation]
        fn b_c(&self);
        #[reference(capability = pay, bind())]
        fn pay(&self);
    }

    /// Three.
    #[view(id = "a", expose(ai_sdk))]
    trait Three {
        /// Look.
        #[observation]
        fn e(&self);
    }

    #[test]
    fn two_views_or_tools_cannot_share_a_name() {
        assert_problems(
            capabilities![self],
            &[
                "view `a` is declared at",
                "are both the tool `view_a_b_c`",
                "and the capability `view_a_b_d` are both",
                "are both the tool `pay`; add `tool = ",
            ],
        );
    }
}

mod inputs {
    use super::*;

    #[derive(Deserialize, JsonSchema)]
    #[serde(rename_all = "camelCase")]
    #[expect(dead_code)]
    struct Place {
        css_selector: String,
    }

    /// A page.
    #[view(id = "page", expose(ai_sdk), instances)]
    trait Page {
        /// Show.
        #[action(side_effect = "local_state")]
        fn show(&mut self, place: Place);
        /// Pick.
        #[action(side_effect = "navigation")]
        fn pick(&mut self, instance: u32);
    }

    #[test]
    fn an_input_holds_no_selector_and_leaves_the_label_its_name() {
        assert_problems(
            capabilities![self],
            &["declare a semantic capability", "has a key `instance`"],
        );
    }
}

mod partial {
    use super::*;

    /// A plain list that has the id of another view.
    #[view(id = "invoices.pending", expose(ai_sdk))]
    #[table(row = String, selection = u32)]
    trait List {}

    #[test]
    fn a_table_declares_only_the_parts_that_it_has() {
        let manifest = Manifest::of(Governance::new(capabilities![self])).unwrap();
        let ids: Vec<_> = manifest.capabilities.iter().map(|entry| &entry.id).collect();
        assert_eq!(
            ids,
            ["view:invoices.pending.read_state", "view:invoices.pending.set_selection"]
        );
        let state: Vec<_> =
            manifest.capabilities[0].output["properties"].as_object().unwrap().keys().collect();
        assert_eq!(state, ["rows", "selection", "total"]);
    }

    #[test]
    fn a_view_that_is_not_admitted_cannot_stand_in_for_one_with_its_id() {
        let app = App::under(Governance::new(capabilities![self]));
        let refusal = app.session.mount::<dyn Pending>(&Table::default()).unwrap_err();
        assert_eq!(refusal, MountError::UnknownView("invoices.pending".into()));
    }
}
