//! Measures what the sandbox costs a running command: downloads through its proxy, and its guard.
//!
//! Usage: `bench/run sandbox`

use std::io::{BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener};
use std::time::{Duration, Instant};

use mcp_cli_bench::{capture, median, show_ratio, show_time, speedup, table, time};
use testkit::{Project, json};

const ROUNDS: usize = 7;
const DOWNLOAD_MIB: usize = 1024;
const PACED_MIB: usize = 128;
/// One MiB takes this long at 1 Gbit/s.
const PACE: Duration = Duration::from_micros(8389);
const FILES: usize = 10_000;

fn main() {
    let (project, address) = (Project::new(), serve());
    project.cli(&["allow", "host", &address.to_string()]).ok();
    table(&["Command", "Bare", "Confined", "Rate against bare"]);
    for (name, flags) in [
        ("plain HTTP", ""),
        ("CONNECT", "-p"),
        ("SOCKS5", "${ALL_PROXY:+-x socks5://${ALL_PROXY#http://}}"),
    ] {
        compare(
            &project,
            &format!("Download 1 GiB, by {name}"),
            &format!("curl -sSf {flags} -o /dev/null http://{address}"),
        );
    }
    compare(
        &project,
        "Download 128 MiB at 1 Gbit/s, by CONNECT",
        &format!("curl -sSf -p -o /dev/null http://{address}/paced"),
    );
    project.write(".gitignore", "out\n");
    project.commit("first");
    (0..FILES)
        .for_each(|number| project.write(format!("out/in/{}/{number}", number / 100), "text\n"));
    compare(
        &project,
        "Copy and delete 10,000 small files",
        "cp -r out/in out/copy; rm -r out/copy",
    );
    compare(&project, "Read them", "grep -rq absent out/in || true");
    project.write("id_rsa", "key");
    compare(
        &project,
        "Read them, beside a denied file",
        "grep -rq absent out/in || true",
    );
}

fn compare(project: &Project, name: &str, script: &str) {
    let mut agent = project.agent("bench");
    let round = |_| {
        let bare = time(|| capture(project.command("bash").args(["-c", script]))).0;
        let (confined, reply) = time(|| agent.call("tool.run", json!({"cmd": script})));
        assert_eq!(reply["exit_code"], 0, "{reply}");
        (bare, confined)
    };
    let (bare, confined): (Vec<_>, Vec<_>) = (0..ROUNDS).map(round).unzip();
    let (bare, confined) = (median(bare), median(confined));
    println!(
        "| {name} | {} | {} | {} |",
        show_time(bare),
        show_time(confined),
        show_ratio(speedup(bare, confined))
    );
}

/// Serves zeroes, as fast as it can unless the path is `/paced`, at an address that commands reach through the proxy.
fn serve() -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.2:0").unwrap();
    let (address, block) = (listener.local_addr().unwrap(), vec![0; 1 << 20]);
    std::thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let lines = BufReader::new(&client).lines().map_while(Result::ok);
            let is_paced =
                String::from_iter(lines.take_while(|it| !it.is_empty())).contains("/paced");
            let (mib, pace) = if is_paced {
                (PACED_MIB, PACE)
            } else {
                (DOWNLOAD_MIB, Duration::ZERO)
            };
            write!(
                client,
                "HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n",
                mib << 20
            )
            .unwrap();
            let started = Instant::now();
            for sent in 0..mib as u32 {
                std::thread::sleep((pace * sent).saturating_sub(started.elapsed()));
                client.write_all(&block).unwrap();
            }
        }
    });
    address
}
