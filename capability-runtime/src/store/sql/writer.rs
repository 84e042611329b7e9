//! Group commit: one thread writes all that has queued up in one transaction, and retries until it is durable.
//!
//! The thread has its own tokio runtime, so it works on while the application's is busy or shutting down.

use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use tokio::time::{sleep, timeout};

use super::chain::{self, ChainKey, Link};
use super::database::{Connection, Database, SILENCE, silent, unavailable};
use super::packed::Packed;
use super::queue::{Batch, Queue};
use super::schema::KEY_NEEDED;
use super::{load, save};
use crate::store::rules::{Answer, Rules, Write};
use crate::store::tables::Changes;
use crate::{StoreError, log};

/// The longest that one try at a batch may take.
const ATTEMPT_TIMEOUT: Duration = Duration::from_secs(30);
const MAX_PAUSE: Duration = Duration::from_millis(250);
/// How long a store that is dropped goes on trying to write what is left.
const LAST_CHANCE: Duration = Duration::from_secs(5);

pub(super) struct Writer {
    database: Arc<dyn Database>,
    key: Option<ChainKey>,
    connection: Option<Connection>,
    /// How long a statement may go unanswered while the server is not working on it. A lost connection and a slow
    /// network look alike, so this starts short, for the first, and doubles with each try that runs out of it.
    patience: Duration,
    /// A commit whose result is unknown: its last block, if it has records, and the answers that go with it.
    in_doubt: Option<(Option<Link>, Vec<Answer>)>,
}

impl Writer {
    pub(super) fn spawn(
        database: Arc<dyn Database>,
        key: Option<ChainKey>,
        queue: Arc<Queue>,
    ) -> Result<JoinHandle<()>, StoreError> {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .map_err(unavailable)?;
        let mut writer =
            Self { database, key, connection: None, patience: SILENCE, in_doubt: None };
        let thread = std::thread::Builder::new().name("capability-store".into()).spawn(move || {
            runtime.block_on(async {
                let too_late = async {
                    queue.stop.cancelled().await;
                    sleep(LAST_CHANCE).await;
                };
                tokio::select! {
                    () = writer.run(&queue) => {}
                    () = too_late => log::error(format_args!(
                        "the store was dropped while it could not be written: {} records are lost, \
                         and up to {} calls stay unresolved",
                        queue.unwritten(),
                        queue.unanswered(),
                    )),
                }
                drop(writer);
            });
            runtime.shutdown_background();
        });
        thread.map_err(unavailable)
    }

    async fn run(&mut self, queue: &Queue) {
        let mut batch = Batch::default();
        let (mut failure, mut pause) = (None, Duration::ZERO);
        loop {
            if batch.is_empty() {
                if !queue.wait().await {
                    break;
                }
                queue.take(&mut batch);
            }
            match self.attempt(queue, &mut batch, failure.as_ref()).await {
                Ok(Some(answers)) => {
                    queue.settle(&mut batch, answers);
                    if failure.take().is_some() {
                        tracing::info!("the store can be written again");
                    }
                    (pause, self.patience) = (Duration::ZERO, SILENCE);
                }
                Ok(None) => queue.thin(&mut batch),
                Err(error) => {
                    if failure.as_ref() != Some(&error) {
                        log::error(format_args!("effects are refused for as long as {error}"));
                    }
                    queue.give_up(&mut batch.callers, &error);
                    if self.in_doubt.is_none() {
                        queue.thin(&mut batch);
                    }
                    if error == silent() {
                        self.patience = ATTEMPT_TIMEOUT.min(self.patience * 2);
                    }
                    failure = Some(error);
                    sleep(pause).await;
                    pause = MAX_PAUSE.min(pause * 2 + Duration::from_millis(5));
                }
            }
        }
        self.database.close().await;
        if let Some(connection) = self.connection.take() {
            connection.close().await;
        }
    }

    /// Tries to commit the batch, and meanwhile answers the callers who have waited too long. `None` means that
    /// an earlier try, which was in doubt, turns out not to have committed.
    async fn attempt(
        &mut self,
        queue: &Queue,
        batch: &mut Batch,
        failure: Option<&StoreError>,
    ) -> Result<Option<Vec<Answer>>, StoreError> {
        let mut commit = std::pin::pin!(timeout(
            ATTEMPT_TIMEOUT,
            self.commit(queue, &batch.records, &batch.writes)
        ));
        loop {
            match timeout(MAX_PAUSE, &mut commit).await {
                Ok(result) => return result.unwrap_or_else(|_| Err(silent())),
                Err(_) => {
                    queue.give_up(&mut batch.callers, &failure.cloned().unwrap_or_else(silent))
                }
            }
        }
    }

    /// The connection is kept only on success. Dropping it rolls back whatever was left half done.
    async fn commit(
        &mut self,
        queue: &Queue,
        queued: &Packed,
        writes: &[Option<Write>],
    ) -> Result<Option<Vec<Answer>>, StoreError> {
        let key = self.key.as_ref().ok_or(KEY_NEEDED)?;
        let mut connection = match self.connection.take() {
            Some(connection) => connection,
            None => self.database.connect_writer().await?,
        };
        connection.set_patience(self.patience);
        if let Some((last, answers)) = &self.in_doubt {
            let committed = match last {
                Some(link) => chain::was_committed(&mut connection, *link).await?,
                // With no record, nothing shows whether it committed. It can only have voided or delivered, which
                // is harmless to do twice, but the second time would be told that another call had got there
                // first. So those writes are made sure of, and the first answers stand.
                None => {
                    let written = writes.iter().zip(answers).filter(|(_, it)| it.is_written());
                    apply(&mut connection, written.map(|(write, _)| write)).await?;
                    connection.commit().await?;
                    true
                }
            };
            self.connection = Some(connection);
            return Ok(self.in_doubt.take().filter(|_| committed).map(|(_, answers)| answers));
        }

        queue.definitions.save(&mut connection).await?;
        let (answers, made) = apply(&mut connection, writes.iter()).await?;
        let last = chain::append(&mut connection, key, queued.iter().chain(made.iter())).await?;

        self.in_doubt = Some((last, answers));
        connection.commit().await?;
        self.connection = Some(connection);
        Ok(self.in_doubt.take().map(|(_, answers)| answers))
    }
}

/// Begins a transaction and makes the writes in it. Gives an answer for each job, and the records to append.
async fn apply<'a>(
    connection: &mut Connection,
    writes: impl Iterator<Item = &'a Option<Write>> + Clone,
) -> Result<(Vec<Answer>, Packed), StoreError> {
    connection.begin().await?;
    let mut tables =
        load::for_writes(connection, &writes.clone().flatten().collect::<Vec<_>>()).await?;
    let mut changes = Changes::default();
    let mut rules = Rules { tables: &mut tables, changes: &mut changes };
    let answers =
        writes.map(|write| write.as_ref().map_or(Answer::Written, |it| rules.apply(it))).collect();
    save::save(connection, tables, &changes).await?;
    let mut made = Packed::default();
    changes.records.iter().for_each(|record| made.push(record));
    Ok((answers, made))
}
