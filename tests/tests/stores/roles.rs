//! An application whose Postgres role may not create tables.

use capability_runtime::Store;

use crate::application::Application;
use crate::site::Site;

/// The manual's grants, for this schema and role.
fn documented_grants(schema: &str, role: &str) -> String {
    let manual = include_str!("../../../docs/operating.md");
    let grants = manual.split("```sql\n").nth(1).unwrap().split("```").next().unwrap();
    grants.replace("agents", schema).replace("shop_app", role)
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres"]
async fn a_postgres_role_with_only_the_manuals_grants_can_do_everything() {
    let site = Site::postgres().await;
    let (role, url) = site.new_role(&site.url).await;
    Store::open(&site.url).await.unwrap();
    site.execute(&documented_grants(site.schema().unwrap(), &role)).await;
    Application::at(&url).await.use_every_table().await;
    site.drop_role(&role).await;
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_postgres_role_that_lacks_a_right_is_told_the_remedy() {
    let site = Site::postgres().await;
    let (role, url) = site.new_role(&site.url).await;
    let refusal = async || Store::open(&url).await.unwrap_err().to_string();
    assert!(refusal().await.ends_with("and grant USAGE on it"));

    site.execute(&format!("GRANT USAGE ON SCHEMA {} TO {role}", site.schema().unwrap())).await;
    let no_tables = refusal().await;
    assert!(no_tables.contains("permission denied for schema"), "{no_tables}");
    assert!(no_tables.contains("`cargo capability store migrate`"), "{no_tables}");

    Store::open(&site.url).await.unwrap();
    let no_grants = refusal().await;
    assert!(no_grants.contains("table capability_schema") && no_grants.contains("the grants"));
    site.drop_role(&role).await;
}
