//! Every `tools/list` result, for the fast lane and for rmcp's handler alike.

use std::sync::Arc;

use capability_runtime::{Actor, Contract, Scope};
use parking_lot::RwLock;
use rmcp::ErrorData;
use rmcp::model::{RequestId, Tool};
use tokio_util::bytes::Bytes;

use super::{open_response, write_json};
use crate::mcp::tools::{Era, Tools};

const PAGE: usize = 1000;
const CURSOR: &str = "after:";

/// One page of what an actor may see.
pub(in crate::mcp) struct Page<'a> {
    tools: &'a Tools,
    contracts: Vec<&'a Contract>,
    list: Arc<List>,
    pub(in crate::mcp) next: Option<String>,
}

impl<'a> Page<'a> {
    pub(in crate::mcp) fn first(tools: &'a Tools, actor: &Actor, scope: &Scope, era: Era) -> Self {
        Self::after(tools, actor, scope, era, "")
    }

    pub(in crate::mcp) fn at(
        tools: &'a Tools,
        actor: &Actor,
        scope: &Scope,
        era: Era,
        cursor: &str,
    ) -> Result<Self, ErrorData> {
        let unknown = || ErrorData::invalid_params("This server did not issue that cursor.", None);
        Ok(Self::after(tools, actor, scope, era, cursor.strip_prefix(CURSOR).ok_or_else(unknown)?))
    }

    fn after(tools: &'a Tools, actor: &Actor, scope: &Scope, era: Era, id: &str) -> Self {
        let visible = tools.gateway.list(actor, scope);
        let (page, next) = cut(&visible, |contract| contract.id(), id);
        Self { tools, contracts: page.to_vec(), list: tools.lists.of(tools, page, era), next }
    }

    pub(in crate::mcp) fn tools(&self) -> Vec<Tool> {
        let definitions = self
            .contracts
            .iter()
            .filter_map(|contract| self.tools.definition(contract, self.list.era));
        definitions.map(|definition| definition.tool.clone()).collect()
    }

    /// Writes the whole JSON-RPC response.
    pub(in crate::mcp) fn write(&self, id: &RequestId, out: &mut Vec<u8>) {
        self.write_opening(id, out);
        out.extend_from_slice(&self.list.rest);
    }

    /// The same response as its own short opening, and the bytes that it shares with others.
    #[cfg(feature = "mcp-http")]
    pub(in crate::mcp) fn in_parts(&self, id: &RequestId) -> [Bytes; 2] {
        let mut opening = Vec::new();
        self.write_opening(id, &mut opening);
        [opening.into(), self.list.rest.clone()]
    }

    fn write_opening(&self, id: &RequestId, out: &mut Vec<u8>) {
        open_response(id, out);
        out.extend_from_slice(match self.list.era {
            // What an actor sees is decided afresh each time, so no one else may reuse it, or keep it.
            Era::Modern => br#"{"resultType":"complete","ttlMs":0,"cacheScope":"private","#,
            Era::Legacy => b"{",
        });
        if let Some(cursor) = &self.next {
            out.extend_from_slice(br#""nextCursor":"#);
            write_json(out, cursor);
            out.push(b',');
        }
    }
}

/// The text of some tools' definitions, which every page that lists just those tools shares.
struct List {
    era: Era,
    /// The addresses of the contracts, which stay put for as long as the runtime lives.
    contracts: Vec<usize>,
    /// From the `tools` key to the end of the response.
    rest: Bytes,
}

/// The lists that were written lately. Who may see what is still decided afresh for each request.
#[derive(Default)]
pub(in crate::mcp) struct Lists(RwLock<Vec<Arc<List>>>);

impl Lists {
    const KEPT: usize = 8;

    fn of(&self, tools: &Tools, page: &[&Contract], era: Era) -> Arc<List> {
        let contracts = || page.iter().map(|&contract| std::ptr::from_ref(contract).addr());
        let is_same =
            |list: &&Arc<List>| list.era == era && list.contracts.iter().copied().eq(contracts());
        if let Some(list) = self.0.read().iter().find(is_same) {
            return Arc::clone(list);
        }
        let definitions: Vec<_> = page
            .iter()
            .filter_map(|contract| Some(&*tools.definition(contract, era)?.json))
            .collect();
        let rest = [br#""tools":["#.as_slice(), &definitions.join(&b','), b"]}}"].concat().into();
        let list = Arc::new(List { era, contracts: contracts().collect(), rest });
        let mut kept = self.0.write();
        kept.truncate(Self::KEPT - 1);
        kept.insert(0, Arc::clone(&list));
        list
    }
}

/// The page of `sorted` that follows the id `after`, and the cursor of the next. A cursor names the last id
/// that was listed, so it means the same on every replica.
fn cut<'a, T>(sorted: &'a [T], id: fn(&T) -> &str, after: &str) -> (&'a [T], Option<String>) {
    let rest = &sorted[sorted.partition_point(|item| id(item) <= after)..];
    let (page, later) = rest.split_at(rest.len().min(PAGE));
    (page, page.last().filter(|_| !later.is_empty()).map(|last| format!("{CURSOR}{}", id(last))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thousand_tools_are_one_page_and_more_follow_without_gap_or_overlap() {
        let ids: Vec<_> = (0..2001).map(|number| format!("t{number:04}")).collect();
        assert_eq!(cut(&ids[..1000], String::as_str, ""), (&ids[..1000], None));
        assert_eq!(cut(&ids, String::as_str, ""), (&ids[..1000], Some("after:t0999".into())));
        assert_eq!(
            cut(&ids, String::as_str, "t0999"),
            (&ids[1000..2000], Some("after:t1999".into()))
        );
        assert_eq!(cut(&ids, String::as_str, "t1999"), (&ids[2000..], None));
    }
}
