use std::fs;
use std::time::Duration;

use mcp_cli_exec::{Error, Jobs, Level};

use crate::Fixture;

const TIMEOUT: Duration = Duration::from_secs(60);

#[test]
fn a_job_logs_both_streams_in_order_and_its_log_outlives_the_daemon() {
    let fixture = Fixture::at(Level::Partial).unwrap();
    let jobs = Jobs::new(fixture.path("logs"), std::sync::Arc::new(Default::default));
    let command = fixture.shell("echo a; echo b >&2; cat; printf '\\033[31mc'; exit 4");
    let job = jobs
        .start(&fixture.sandbox, command, (), || "after")
        .unwrap();
    let outcome = job.wait(TIMEOUT).unwrap();
    assert_eq!(
        (outcome.exit.as_ref().unwrap().code, outcome.side_effects),
        (Some(4), "after")
    );

    let restarted =
        Jobs::<(), ()>::new(fixture.path("logs"), std::sync::Arc::new(Default::default));
    assert_eq!(
        fs::read_to_string(restarted.log_path("1").unwrap()).unwrap(),
        "a\nb\nc"
    );
    assert!(matches!(restarted.get("1"), Err(Error::OnlyLogLeft { .. })));
    assert!(restarted.log_path("../logs/1").is_err());
    assert_eq!(
        restarted
            .start(&fixture.sandbox, fixture.shell("true"), (), || ())
            .unwrap()
            .id(),
        "2"
    );
}

#[test]
fn a_running_job_shows_its_unfinished_line() {
    let fixture = Fixture::at(Level::Partial).unwrap();
    let jobs = Jobs::new(fixture.path("logs"), std::sync::Arc::new(Default::default));
    let job = jobs
        .start(
            &fixture.sandbox,
            fixture.shell("printf 'a\\n1\\r2'; sleep 999"),
            (),
            || (),
        )
        .unwrap();
    while job.digest(Default::default(), 100).unwrap().text != "a\n2\n" {
        assert!(job.wait(Duration::from_millis(10)).is_none() && job.elapsed() < TIMEOUT);
    }
    jobs.kill_all(TIMEOUT);
}

#[test]
fn the_sixty_fifth_running_job_is_refused() {
    let fixture = Fixture::at(Level::Unconfined).unwrap();
    let jobs = Jobs::new(fixture.path("logs"), std::sync::Arc::new(Default::default));
    let start = || jobs.start(&fixture.sandbox, fixture.shell("exec sleep 999"), (), || ());
    for _ in 0..64 {
        start().unwrap();
    }
    assert!(matches!(start(), Err(Error::TooManyJobs { limit: 64 })));
    jobs.kill_all(TIMEOUT);
    assert_eq!(jobs.running(), 0);
}
