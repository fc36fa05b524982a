//! The public images that programs usually look up, and the public SSM parameters that point at them.

use std::sync::LazyLock;

use chaos_core::random::stable_hash;

const AMAZON: &str = "137112412989";
const CANONICAL: &str = "099720109477";
const ECS: &str = "591542846629";
const EKS: &str = "602401143452";
const BOTTLEROCKET: &str = "092701018921";
const WINDOWS: &str = "801119661308";
const DEBIAN: &str = "136693071363";
const RED_HAT: &str = "309956199498";
const KUBERNETES_MINORS: std::ops::RangeInclusive<u8> = 27..=36;
/// The date in the names of the images that are released often.
pub const RELEASE: &str = "20250116";
pub const BOTTLEROCKET_RELEASE: &str = "1.31.0-b1f3a6c2";

pub struct Image {
    pub owner: &'static str,
    pub name: String,
    pub architecture: &'static str,
    /// The parameters that hold its id, after `/aws/service/`.
    pub parameters: Vec<String>,
}

/// An image's root volume.
pub struct Root {
    pub device: &'static str,
    /// In GiB.
    pub size: i64,
    pub volume_type: &'static str,
}

impl Image {
    pub fn root(&self) -> Root {
        let (device, size) = match self.owner {
            CANONICAL => ("/dev/sda1", 8),
            RED_HAT => ("/dev/sda1", 10),
            WINDOWS => ("/dev/sda1", 30),
            ECS => ("/dev/xvda", 30),
            EKS => ("/dev/xvda", 20),
            BOTTLEROCKET => ("/dev/xvda", 2),
            _ => ("/dev/xvda", 8),
        };
        let is_recent = ["al2023", "gp3"].iter().any(|sign| self.name.contains(sign));
        Root { device, size, volume_type: if is_recent { "gp3" } else { "gp2" } }
    }

    pub fn is_windows(&self) -> bool {
        self.owner == WINDOWS
    }

    pub fn id(&self, region: &str) -> String {
        format!("ami-0{:016x}", stable_hash(0, &[region, &self.name]) as u64)
    }
}

pub static IMAGES: LazyLock<Vec<Image>> = LazyLock::new(|| {
    let mut all = Vec::new();
    for architecture in ["x86_64", "arm64"] {
        let mut add = |owner, name, parameters| all.push(Image { owner, name, architecture, parameters });
        general(architecture, &mut add);
        for_containers(architecture, &mut add);
    }
    all
});

type Add<'a> = &'a mut dyn FnMut(&'static str, String, Vec<String>);

fn general(arch: &str, add: Add) {
    let latest = |name: String| format!("ami-amazon-linux-latest/{name}");
    for family in ["al2023-ami", "al2023-ami-minimal"] {
        let names = ["default", "6.1"].map(|kernel| latest(format!("{family}-kernel-{kernel}-{arch}")));
        add(AMAZON, format!("{family}-2023.6.20250115.0-kernel-6.1-{arch}"), names.into());
    }
    for (family, disk) in [("hvm", "gp2"), ("hvm", "ebs"), ("kernel-5.10-hvm", "gp2"), ("minimal-hvm", "ebs")] {
        let name = latest(format!("amzn2-ami-{family}-{arch}-{disk}"));
        add(AMAZON, format!("amzn2-ami-{family}-2.0.{RELEASE}.0-{arch}-{disk}"), vec![name]);
    }
    let debian_arch = if arch == "arm64" { arch } else { "amd64" };
    for (word, number, folder, disk) in [
        ("xenial", "16.04", "ssd", "gp2"),
        ("bionic", "18.04", "ssd", "gp2"),
        ("focal", "20.04", "ssd", "gp2"),
        ("jammy", "22.04", "ssd", "gp2"),
        ("noble", "24.04", "ssd-gp3", "gp3"),
    ] {
        let name =
            |release| format!("canonical/ubuntu/server/{release}/stable/current/{debian_arch}/hvm/ebs-{disk}/ami-id");
        let image = format!("ubuntu/images/hvm-{folder}/ubuntu-{word}-{number}-{debian_arch}-server-20250115");
        add(CANONICAL, image, [word, number].map(name).into());
        let minimal =
            format!("ubuntu-minimal/images/hvm-{folder}/ubuntu-{word}-{number}-{debian_arch}-minimal-20250115");
        add(CANONICAL, minimal, Vec::new());
    }
    for (word, number) in [("bullseye", "11"), ("bookworm", "12"), ("trixie", "13")] {
        let names = [word, number].map(|release| format!("debian/release/{release}/latest/{debian_arch}"));
        add(DEBIAN, format!("debian-{number}-{debian_arch}-20250115-1993"), names.into());
    }
    for release in ["8.10.0", "9.5.0"] {
        add(RED_HAT, format!("RHEL-{release}_HVM-{RELEASE}-{arch}-0-Hourly2-GP3"), Vec::new());
    }
    if arch == "x86_64" {
        add(
            AMAZON,
            "amzn-ami-hvm-2018.03.0.20231218.0-x86_64-gp2".into(),
            vec![latest("amzn-ami-hvm-x86_64-gp2".into())],
        );
        add(ECS, "amzn-ami-2018.03.20240319-amazon-ecs-optimized".into(), Vec::new());
        add(AMAZON, "amzn-ami-vpc-nat-2018.03.0.20231218.0-x86_64-ebs".into(), Vec::new());
        for name in [2019, 2022, 2025].map(|year| format!("Windows_Server-{year}-English-Full-Base")) {
            add(WINDOWS, format!("{name}-2025.01.15"), vec![format!("ami-windows-latest/{name}")]);
        }
    }
}

fn for_containers(arch: &str, add: Add) {
    let is_arm = arch == "arm64";
    let if_arm = |text| if is_arm { text } else { "" };
    let ecs = |family| vec![format!("ecs/optimized-ami/{family}{}/recommended/image_id", if_arm("/arm64"))];
    add(ECS, format!("amzn2-ami-ecs-hvm-2.0.{RELEASE}-{arch}-ebs"), ecs("amazon-linux-2"));
    add(ECS, format!("al2023-ami-ecs-hvm-2023.0.{RELEASE}-kernel-6.1-{arch}"), ecs("amazon-linux-2023"));
    let mut bottlerockets = vec!["aws-ecs-1".to_owned(), "aws-ecs-2".to_owned()];
    for version in KUBERNETES_MINORS.map(|minor| format!("1.{minor}")) {
        let eks = |family: String| vec![format!("eks/optimized-ami/{version}/{family}/recommended/image_id")];
        let older = format!("amazon-eks{}-node-{version}-v{RELEASE}", if_arm("-arm64"));
        add(EKS, older, eks(format!("amazon-linux-2{}", if_arm("-arm64"))));
        for variant in ["standard", "nvidia"] {
            let name = format!("amazon-eks-node-al2023-{arch}-{variant}-{version}-v{RELEASE}");
            add(EKS, name, eks(format!("amazon-linux-2023/{arch}/{variant}")));
        }
        bottlerockets.push(format!("aws-k8s-{version}"));
    }
    for variant in bottlerockets {
        let name = format!("bottlerocket-{variant}-{}-v{BOTTLEROCKET_RELEASE}", if is_arm { "aarch64" } else { arch });
        add(BOTTLEROCKET, name, vec![format!("bottlerocket/{variant}/{arch}/latest/image_id")]);
    }
}
