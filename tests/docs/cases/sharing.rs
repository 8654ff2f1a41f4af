use lanepool::{Pool, Scope, observe::Snapshot};

fn main() -> Result<(), lanepool::BoxError> {
    let connect = std::os::unix::net::UnixStream::pair;

    // EXAMPLE docs/sharing.md: Pool::builder

    let _lease = pool.acquire()?;
    let file = Snapshot::of_host(b"db", None)?.ok_or("the budget has no file")?;
    assert_eq!((file.stats.in_use, file.stats.max_size), (1, 8));
    Ok(())
}
