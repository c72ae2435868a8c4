//! The picture of a track.

use minirace_charts::plot_track;
use minirace_tracks::{built_in, built_in_names, compile};
use roxmltree::Document;

fn texts(svg: &str) -> Vec<String> {
    let document = Document::parse(svg).expect("the plot is well-formed XML");
    let texts = document.descendants().filter(|node| node.has_tag_name("text"));
    texts.filter_map(|node| node.text().map(String::from)).collect()
}

fn plot(source: &str) -> String {
    plot_track(&compile(source.as_bytes(), "test.json").unwrap().track(), "test")
}

#[test]
fn every_built_in_track_is_drawn_inside_its_page() {
    for name in built_in_names() {
        let svg = plot_track(&built_in(name).unwrap().track(), "test");
        let document = Document::parse(&svg).unwrap();
        let size = ["width", "height"]
            .map(|side| document.root_element().attribute(side).unwrap().parse::<f64>().unwrap());
        let paths = document.descendants().filter_map(|node| node.attribute("d"));
        let points: Vec<(f64, f64)> = paths
            .flat_map(|data| data.split(['M', ' ', 'Z']))
            .filter_map(|pair| pair.split_once(','))
            .filter_map(|(x, y)| Some((x.parse().ok()?, y.parse().ok()?)))
            .collect();
        assert!(points.len() > 500, "{name} has {} points", points.len());
        let is_inside = |&(x, y): &(f64, f64)| x > 0.0 && x < size[0] && y > 0.0 && y < size[1];
        assert!(points.iter().all(is_inside), "{name}");
    }
}

#[test]
fn the_key_lists_what_the_track_has_and_nothing_else() {
    let shown = texts(&plot_track(&built_in("city").unwrap().track(), "test"));
    let has = |entry: &str| shown.iter().any(|text| text == entry);
    assert!(["city", "pavement", "wet", "wall", "obstacle", "racing line"].into_iter().all(has));
    assert!(!["ice", "bridge"].into_iter().any(has));
}

#[test]
fn the_scale_bar_suits_a_model_track_and_a_circuit() {
    for (side, label) in [(3, "1 m"), (1500, "200 m")] {
        let svg = plot(&format!(r#"{{"checkpoints": [[0, 0], [{side}, 0], [{side}, {side}]]}}"#));
        assert!(texts(&svg).iter().any(|text| text == label), "{:?}", texts(&svg));
    }
}

#[test]
fn markup_in_a_name_stays_text() {
    let svg =
        plot(r#"{"track_id": "<b a='1'>&</svg>", "checkpoints": [[0, 0], [60, 0], [60, 80]]}"#);
    assert_eq!(texts(&svg)[0], "<b a='1'>&</svg>");
}
