//! What `verify` finds when the tables are changed behind the store's back.

use capability_runtime::audit::{Damage, Position};
use capability_runtime::call::Invocation;
use capability_runtime::store::OperatorError;
use capability_runtime::{Actor, Store, Timestamp};

use crate::application::{Application, KEY, entries};
use crate::site::Site;

on_both_databases! {
    a_changed_record_is_named,
    a_block_that_is_garbage_is_named,
    a_removed_block_is_named_by_the_record_after_it,
    a_cut_tail_stays_visible_when_writing_goes_on,
    a_head_moved_back_to_hide_a_cut_is_not_sealed_again_by_the_writer,
    a_base_moved_on_to_fake_a_pruning_is_found,
    a_removed_chain_is_found,
    a_record_hidden_from_the_index_is_named,
    a_broken_chain_is_pruned_only_on_purpose_and_its_fault_stays_on_record,
}

/// An audit of reads by `user0` to `user8`, committed three at a time.
struct Scene {
    application: Application,
    positions: Vec<Position>,
}

impl Scene {
    async fn at(site: &Site) -> Self {
        let application = Application::on(Store::options().key(KEY).open(&site.url).await.unwrap());
        for user in 0..9 {
            application
                .send(Invocation::new(Actor::user(format!("user{user}")), "look", ""))
                .await
                .unwrap();
            if user % 3 == 2 {
                application.store().flush().await.unwrap();
            }
        }
        let positions =
            entries(application.store()).await.iter().map(|entry| entry.position).collect();
        let scene = Self { application, positions };
        assert_eq!(scene.broken().await, None);
        scene
    }

    /// The id of the block that holds a user's record.
    fn block(&self, user: usize) -> String {
        self.positions[user].to_string().split('.').next().unwrap().to_owned()
    }

    async fn broken(&self) -> Option<(Position, Damage)> {
        let verified = self.application.store().audit().verify().await.unwrap();
        verified.broken.map(|broken| (broken.position, broken.fault))
    }

    async fn write_on(&self) {
        self.application.call("count").await.unwrap();
    }
}

async fn remove_blocks(site: &Site, which: &str) {
    site.execute(&format!("DELETE FROM capability_audit_blocks WHERE id {which}")).await;
}

/// Points one end of the first chain at the block before `block`, as best one can without the key.
async fn move_end(site: &Site, end: &str, block: &str) {
    let link = site
        .bytes(&format!("SELECT previous FROM capability_audit_blocks WHERE id = {block}"))
        .await;
    let mut sealed =
        site.bytes(&format!("SELECT {end} FROM capability_audit_chains WHERE chain = 0")).await;
    sealed[..link.len()].copy_from_slice(&link);
    let sealed = site.literal(&sealed);
    site.execute(&format!("UPDATE capability_audit_chains SET {end} = {sealed} WHERE chain = 0"))
        .await;
}

async fn set_records(site: &Site, block: &str, records: &[u8]) {
    let records = site.literal(records);
    site.execute(&format!(
        "UPDATE capability_audit_blocks SET records = {records} WHERE id = {block}"
    ))
    .await;
}

async fn a_changed_record_is_named(site: &Site) {
    let scene = Scene::at(site).await;
    let block = scene.block(4);
    let mut records = site
        .bytes(&format!("SELECT records FROM capability_audit_blocks WHERE id = {block}"))
        .await;
    let name = records.windows(5).position(|bytes| bytes == b"user4").unwrap();
    records[name + 4] = b'9';
    set_records(site, &block, &records).await;
    assert_eq!(scene.broken().await, Some((scene.positions[4], Damage::Altered)));
}

async fn a_block_that_is_garbage_is_named(site: &Site) {
    let scene = Scene::at(site).await;
    for garbage in [&b""[..], b"x", &[0xff; 64], &[0; 64]] {
        set_records(site, &scene.block(3), garbage).await;
        assert_eq!(scene.broken().await, Some((scene.positions[3], Damage::Altered)));
    }
    let error = scene.application.store().audit().query(Default::default()).await.unwrap_err();
    assert!(error.to_string().contains(&scene.block(3)), "{error}");
}

async fn a_removed_block_is_named_by_the_record_after_it(site: &Site) {
    let scene = Scene::at(site).await;
    remove_blocks(site, &format!("= {}", scene.block(5))).await;
    assert_eq!(scene.broken().await, Some((scene.positions[6], Damage::Gap)));
    remove_blocks(site, &format!("< {}", scene.block(3))).await;
    assert_eq!(scene.broken().await.unwrap().1, Damage::Gap);
}

async fn a_cut_tail_stays_visible_when_writing_goes_on(site: &Site) {
    let scene = Scene::at(site).await;
    remove_blocks(site, &format!("= {}", scene.block(8))).await;
    let first_lost = format!("{}.0", scene.block(8)).parse().unwrap();
    assert_eq!(scene.broken().await, Some((first_lost, Damage::Truncated)));
    scene.write_on().await;
    assert_eq!(scene.broken().await.unwrap().1, Damage::Gap);
}

async fn a_head_moved_back_to_hide_a_cut_is_not_sealed_again_by_the_writer(site: &Site) {
    let scene = Scene::at(site).await;
    move_end(site, "head", &scene.block(8)).await;
    remove_blocks(site, &format!("= {}", scene.block(8))).await;
    assert_eq!(scene.broken().await.unwrap().1, Damage::Anchor);
    scene.write_on().await;
    assert_eq!(scene.broken().await.unwrap().1, Damage::Gap);
}

async fn a_base_moved_on_to_fake_a_pruning_is_found(site: &Site) {
    let scene = Scene::at(site).await;
    move_end(site, "base", &scene.block(3)).await;
    remove_blocks(site, &format!("< {}", scene.block(3))).await;
    assert_eq!(scene.broken().await.unwrap().1, Damage::Anchor);
}

async fn a_removed_chain_is_found(site: &Site) {
    let scene = Scene::at(site).await;
    remove_blocks(site, "> 0").await;
    site.execute("DELETE FROM capability_audit_chains WHERE chain = 0").await;
    assert_eq!(scene.broken().await.unwrap().1, Damage::Anchor);
}

async fn a_record_hidden_from_the_index_is_named(site: &Site) {
    let scene = Scene::at(site).await;
    site.execute(&format!("DELETE FROM capability_audit_terms WHERE block = {}", scene.block(6)))
        .await;
    assert_eq!(scene.broken().await, Some((scene.positions[6], Damage::Unindexed)));
}

async fn a_broken_chain_is_pruned_only_on_purpose_and_its_fault_stays_on_record(site: &Site) {
    let scene = Scene::at(site).await;
    remove_blocks(site, &format!("= {}", scene.block(5))).await;
    let store = scene.application.store();
    let refused = store.operator().prune(Timestamp::now(), "olga").await.unwrap_err();
    assert_eq!(scene.broken().await, Some((scene.positions[6], Damage::Gap)));
    let pruned = store.operator().prune_even_if_broken(Timestamp::now(), "olga").await;
    let broken = pruned.unwrap().broken.unwrap();
    assert_eq!(refused, OperatorError::Broken(broken));
    assert_eq!((broken.position, broken.fault), (scene.positions[6], Damage::Gap));
    let summary = entries(store).await.pop().unwrap().record.summary.unwrap();
    assert!(summary.contains(&broken.to_string()), "{summary}");
    assert_eq!(scene.broken().await, None);
}
