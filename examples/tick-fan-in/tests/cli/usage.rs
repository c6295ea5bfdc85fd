use crate::support::*;

#[test]
fn wrong_usage_exits_with_2_and_says_what_is_wrong() {
    let folder = Folder::new().with("a.log", quotes(1));
    for (arguments, words) in [
        ("replay", "<FEED>"),
        ("replay a.log", "FORMAT=PATH"),
        ("replay nasdaq=a.log", "`nasdaq` is not a format"),
        ("replay binance=- okx=-", "only once"),
        ("replay binance=- --fx -", "only once"),
        ("replay binance=- --repeat 2", "--repeat needs files"),
        ("replay binance=a.log --repeat 0", "--repeat"),
        ("replay binance=a.log --speed 0", "above zero"),
        ("replay binance=a.log --speed nan", "above zero"),
        ("replay binance=a.log --consumer-delay 200", "unit"),
        ("replay binance=a.log --base $", "currency code"),
        ("replay binance=a.log --fx-date 2024-01-02", "--fx <FILE>"),
        ("replay binance=a.log --fx f --fx-refresh 0s", "than zero"),
        ("replay binance=a.log --out -", "is for the report"),
        (
            "replay binance=a.log --out q --trades-out ./q",
            "a file each",
        ),
        ("replay okx=ws://127.0.0.1:1", "only `live`"),
        ("live okx=a.log", "FORMAT=ws://"),
        ("live ws://127.0.0.1:1/?a=b", "FORMAT=ws://"),
        ("live dbn=ws://127.0.0.1:1", "frames"),
        ("live okx=ws://127.0.0.1:1 --subscribe 2={}", "no feed"),
        ("live okx=ws://127.0.0.1:1 --max-frame 17MiB", "16.0 MiB"),
        ("serve --rate 0", "from 1"),
        ("serve --listen 0 --redis nowhere", "URL"),
        ("serve --listen nowhere", "HOST:PORT"),
        (
            "serve --listen 0 --request-timeout 99999999999years",
            "a year",
        ),
        ("spike --seconds 0", "--seconds"),
        ("spike --seconds inf", "--seconds"),
        ("--compare replay binance=a.log", "after `spike`"),
    ] {
        folder.run(arguments).assert_fails(2, words);
    }
}

#[test]
fn help_names_the_commands() {
    let run = Folder::new().run("--help");
    assert_eq!(run.code, Some(0));
    assert_mentions(&run.stdout, "  spike ");
    assert_mentions(&run.stdout, "  replay ");
}
