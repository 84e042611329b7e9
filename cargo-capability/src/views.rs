//! Views, for `inspect` and `check`.

use capability_runtime::Surface;
use capability_runtime::manifest::{Change, Entry, Manifest, Plane};
use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::output::{Format, Table};

#[derive(clap::Args)]
pub struct Planes {
    /// Cover only the domain's capabilities, or only the views. Settings and global policies belong to both.
    #[arg(long, value_parser = plane())]
    plane: Option<Plane>,
}

fn plane() -> impl TypedValueParser<Value = Plane> {
    PossibleValuesParser::new(Plane::ALL.iter().map(|plane| plane.as_str()))
        .try_map(|word| word.parse::<Plane>())
}

impl Planes {
    fn cover(&self, plane: Plane) -> bool {
        self.plane.is_none_or(|only| only == plane)
    }

    pub fn narrow(&self, manifest: &mut Manifest) {
        manifest.capabilities.retain(|entry| self.cover(Plane::of(&entry.id)));
        manifest.views.retain(|_| self.cover(Plane::View));
    }

    pub fn include(&self, change: &Change) -> bool {
        change.capability.as_deref().is_none_or(|id| self.cover(Plane::of(id)))
    }

    /// The references on `surface`, each as the tool that a model is shown while its view is mounted.
    pub fn references(&self, manifest: &Manifest, surface: Surface) -> Vec<Entry> {
        let views = manifest.views.iter().filter(|view| view.expose.contains(&surface));
        let references =
            views.flat_map(|view| &view.references).filter(|_| self.cover(Plane::View));
        let tools = references.filter_map(|reference| {
            let mut tool = manifest.capability(&reference.capability)?.clone();
            tool.id.clone_from(&reference.tool);
            tool.expose = [surface].into();
            tool.gates = tool
                .gates
                .get(&Surface::Contextual)
                .map(|&gate| (surface, gate))
                .into_iter()
                .collect();
            if let Some(properties) =
                tool.input.get_mut("properties").and_then(|it| it.as_object_mut())
            {
                properties.retain(|key, _| !reference.bound.contains(key));
            }
            Some(tool)
        });
        tools.collect()
    }
}

/// Each view and what it references, and a blank line. Nothing if there are no views.
pub fn overview(manifest: &Manifest, format: Format) -> String {
    if manifest.views.is_empty() {
        return String::new();
    }
    let mut table = Table::new(["View", "Surfaces", "Mounts", "References and bound keys"]);
    for view in &manifest.views {
        let surfaces: Vec<_> = view.expose.iter().map(|surface| surface.as_str()).collect();
        let references =
            view.references.iter().map(|it| format!("{}({})", it.capability, it.bound.join(", ")));
        table.row([
            view.id.clone(),
            if surfaces.is_empty() { "nowhere".into() } else { surfaces.join(", ") },
            if view.instances { "several" } else { "one" }.into(),
            references.collect::<Vec<_>>().join(", "),
        ]);
    }
    table.render(format) + "\n"
}
