//! A value that its own type writes is accepted as an argument and delivered as a result.

use std::collections::BTreeSet;
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use capability_runtime::prelude::*;
use capability_tests::fuzz::holds;
use proptest::collection::{btree_map, btree_set, vec};
use proptest::prelude::*;
use serde_json::json;
use serde_with::serde_as;

macro_rules! round_trips {
    ($($name:ident: $(#[$attribute:meta])* $kind:ty = $values:expr;)*) => {$(
        mod $name {
            use super::*;

            #[serde_as]
            #[derive(Debug, Serialize, Deserialize, JsonSchema)]
            struct Holder {
                $(#[$attribute])*
                value: $kind,
            }

            /// Returns what it is given.
            #[capability(side_effect = "none", risk = "low", expose(mcp))]
            async fn echo(holder: Holder) -> Holder {
                holder
            }

            #[test]
            fn goes_both_ways() {
                let app = app!(self).unwrap();
                holds($values, |value: $kind| {
                    let written = serde_json::to_string(&Holder { value }).unwrap();
                    // Some types write more than they keep, such as an offset's seconds.
                    let read: Holder = serde_json::from_str(&written).unwrap();
                    let reply = app.call("echo", &written).map(|it| it.json).map_err(|it| json!(it));
                    assert_eq!(reply, Ok(serde_json::to_string(&read).unwrap()));
                });
            }
        }
    )*};
}

/// Seconds since 1970 and nanoseconds: near today, or anywhere within `years` of it.
fn instants(years: i64) -> impl Strategy<Value = (i64, u32)> {
    let seconds = prop_oneof![0..4_000_000_000_i64, -years * 31_536_000..years * 31_536_000];
    (seconds, prop_oneof![Just(0), 0..1_000_000_000_u32])
}

fn chrono_times() -> impl Strategy<Value = chrono::DateTime<chrono::Utc>> {
    instants(250_000)
        .prop_map(|(seconds, nanos)| chrono::DateTime::from_timestamp(seconds, nanos).unwrap())
}

fn jiff_times() -> impl Strategy<Value = jiff02::Zoned> {
    (instants(8000), -80_000..80_000).prop_map(|((seconds, nanos), offset)| {
        let zone = jiff02::tz::Offset::from_seconds(offset / 60 * 60).unwrap().to_time_zone();
        jiff02::Timestamp::new(seconds, nanos as i32).unwrap().to_zoned(zone)
    })
}

fn time_times() -> impl Strategy<Value = time::OffsetDateTime> {
    instants(1900).prop_map(|(seconds, nanos)| {
        time::OffsetDateTime::from_unix_timestamp(seconds)
            .unwrap()
            .replace_nanosecond(nanos)
            .unwrap()
    })
}

fn spans() -> impl Strategy<Value = jiff02::Span> {
    let unit = || prop_oneof![Just(0), 0..900_i64];
    (vec(unit(), 8), any::<bool>()).prop_map(|(it, is_negative)| {
        let dates = jiff02::Span::new().years(it[0]).months(it[1]).weeks(it[2]).days(it[3]);
        let span = dates.hours(it[4]).minutes(it[5]).seconds(it[6]).nanoseconds(it[7]);
        if is_negative { -span } else { span }
    })
}

fn urls() -> impl Strategy<Value = url::Url> {
    let text = r"(https?|file|data|mailto|my\+app):(//)?([ -~]{0,4}@)?([a-zü_{`]{1,6}(\.example)?|\[::1\]|10\.0\.0\.1)(:80[0-9])?[/?#]?[ -~é]{0,16}";
    text.prop_filter_map("not a URL", |it| it.parse().ok())
}

fn decimals() -> impl Strategy<Value = rust_decimal::Decimal> {
    (any::<[u32; 3]>(), 0..3_usize, any::<bool>(), 0..=28_u32).prop_map(
        |(mut words, size, negative, scale)| {
            words[size + 1..].fill(0);
            rust_decimal::Decimal::from_parts(words[0], words[1], words[2], negative, scale)
        },
    )
}

round_trips! {
    chrono_utc: chrono::DateTime<chrono::Utc> = chrono_times();
    chrono_offset: chrono::DateTime<chrono::FixedOffset> = (chrono_times(), -86_000..86_000)
        .prop_map(|(at, offset)| at.with_timezone(&chrono::FixedOffset::east_opt(offset).unwrap()));
    chrono_date: chrono::NaiveDate = chrono_times().prop_map(|it| it.date_naive());
    chrono_time: chrono::NaiveTime = chrono_times().prop_map(|it| it.time());
    chrono_naive: chrono::NaiveDateTime = chrono_times().prop_map(|it| it.naive_utc());
    chrono_weekday: chrono::Weekday = chrono_times().prop_map(|it| chrono::Datelike::weekday(&it));
    chrono_delta: chrono::TimeDelta = chrono_times().prop_map(|it| it - chrono::DateTime::UNIX_EPOCH);
    chrono_seconds: #[serde(with = "chrono::serde::ts_seconds")] #[schemars(with = "i64")]
        chrono::DateTime<chrono::Utc> = chrono_times();

    jiff_timestamp: jiff02::Timestamp = jiff_times().prop_map(|it| it.timestamp());
    jiff_zoned: jiff02::Zoned = jiff_times();
    jiff_date: jiff02::civil::Date = jiff_times().prop_map(|it| it.date());
    jiff_time: jiff02::civil::Time = jiff_times().prop_map(|it| it.time());
    jiff_civil: jiff02::civil::DateTime = jiff_times().prop_map(|it| it.datetime());
    jiff_duration: jiff02::SignedDuration = prop_oneof![Just((1, 500_000_000)), instants(1 << 30)]
        .prop_map(|(seconds, nanos)| jiff02::SignedDuration::new(seconds, nanos as i32));
    jiff_span: jiff02::Span = spans();

    time_rfc3339: #[serde(with = "time::serde::rfc3339")] #[schemars(with = "String", extend("format" = "date-time"))]
        time::OffsetDateTime = time_times();
    time_date: #[schemars(with = "String", extend("format" = "date"))] time::Date = time_times().prop_map(|it| it.date());
    time_optional: #[serde(default, with = "time::serde::timestamp::option")] #[schemars(with = "Option<i64>")]
        Option<time::OffsetDateTime> = proptest::option::of(time_times());

    uuids: BTreeSet<uuid::Uuid> = btree_set(any::<u128>().prop_map(uuid::Uuid::from_u128), 0..3);
    a_url: url::Url = prop_oneof![1 => Just("https://shop.example/a?ids[]=1".parse().unwrap()), 30 => urls()];
    a_decimal: rust_decimal::Decimal = decimals();
    a_big_decimal: bigdecimal::BigDecimal = (any::<i128>(), -60..60_i64).prop_map(bigdecimal::BigDecimal::from);
    some_bytes: bytes::Bytes = vec(any::<u8>(), 0..8).prop_map(bytes::Bytes::from);
    an_index_map: indexmap::IndexMap<i32, String> =
        btree_map(any::<i32>(), ".{0,4}", 0..4).prop_map(|it| it.into_iter().rev().collect());
    an_index_set: indexmap::IndexSet<u64> = vec(any::<u64>(), 0..4).prop_map(|it| it.into_iter().collect());

    an_address: IpAddr = any::<IpAddr>();
    a_socket: SocketAddr = any::<SocketAddr>();
    a_duration: Duration = any::<Duration>();
    numbers: (i128, u128, f32, f64, char) = any::<(i128, u128, f32, f64, char)>();

    as_text: #[serde_as(as = "serde_with::DisplayFromStr")] u64 = any::<u64>();
    as_optional_text: #[serde_as(as = "Option<serde_with::DisplayFromStr>")] Option<IpAddr> = any::<Option<IpAddr>>();
    as_either: #[serde_as(as = "serde_with::PickFirst<(_, serde_with::DisplayFromStr)>")] u32 = any::<u32>();
    as_one_or_many: #[serde_as(as = "serde_with::OneOrMany<_>")] Vec<String> = vec(".{0,3}", 0..3);
    as_base64: #[serde_as(as = "serde_with::base64::Base64")] Vec<u8> = vec(any::<u8>(), 0..8);
    as_hex: #[serde_as(as = "serde_with::hex::Hex")] Vec<u8> = vec(any::<u8>(), 0..8);
    as_seconds: #[serde_as(as = "serde_with::DurationSeconds<u64>")] Duration = any::<u32>().prop_map(|it| Duration::from_secs(it.into()));
    as_fraction: #[serde_as(as = "serde_with::DurationSecondsWithFrac<String>")] Duration = any::<u32>().prop_map(|it| Duration::from_millis(it.into()));
    as_pairs: #[serde_as(as = "serde_with::Map<_, _>")] Vec<(String, u8)> = btree_map(".{0,3}", any::<u8>(), 0..3).prop_map(Vec::from_iter);
    as_empty_text: #[serde_as(as = "serde_with::NoneAsEmptyString")] Option<String> = any::<Option<String>>();
    as_default: #[serde_as(as = "serde_with::DefaultOnNull")] u8 = any::<u8>();
}

mod international_formats {
    use capability_runtime::schema::{InputSchema, parse};

    use super::*;

    #[test]
    fn letters_of_any_script_are_taken_and_nothing_else_new() {
        for (format, text, is_valid) in [
            ("idn-email", "用户@例子.广告", true),
            ("idn-email", "müller.example", false),
            ("idn-email", "bob@mül ler.example", false),
            ("idn-hostname", "उदाहरण.परीक्षा", true),
            ("idn-hostname", "-müller.example", false),
            ("idn-hostname", "mü\u{202e}ller.example", false),
            ("date", "+10100-02-29", false),
            ("duration", "1h", false),
            ("uri", "https://a.example\\@b.example/", false),
            ("uri", "https://a.example/a\nb", false),
        ] {
            let schema = json!({"properties": {"it": {"type": "string", "format": format}}});
            let (schema, sent) =
                (InputSchema::from_json(schema).unwrap(), json!({"it": text}).to_string());
            assert_eq!(
                schema.check(parse(&sent, 9).unwrap(), false).is_ok(),
                is_valid,
                "{text:?} as {format}"
            );
        }
    }
}
