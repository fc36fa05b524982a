//! Images, launch templates, instances, volumes and the default VPC: AWS's rules, and what the guards make of them.

use chaos_aws::ec2::xml;
use chaos_aws_services::ec2::stock::IMAGES;
use chaos_core::cloud::{Owner, Params};
use chaos_engine::sweep::Claim;
use chaos_sim::Settings;

use crate::script::{NETWORK, Script};
use crate::world::{HOST, World};

const DISK: &str = "disk = CreateVolume AvailabilityZone=us-east-1a Size=10";
const ATTACH: &str = "AttachVolume VolumeId=$disk InstanceId=$host Device=/dev/sdf";

fn check(scripts: &[&str]) {
    Script::new(Settings::default()).run(&scripts.join("\n"));
}

#[test]
fn the_default_vpc_takes_what_names_no_network_and_none_of_the_quota() {
    let mut script = Script::exactly(Settings::default());
    let vpcs = script.send("DescribeVpcs", Params::default()).unwrap();
    script.ids.insert("default".into(), xml::text(&vpcs, "vpcSet.vpcId").unwrap());
    script.run("
        DescribeVpcs => vpcSet.isDefault=true vpcSet.cidrBlock=172.31.0.0/16 vpcSet.state=available
        DescribeSubnets Filter.1.Name=availability-zone Filter.1.Value.1=us-east-1b => subnetSet.defaultForAz=true subnetSet.mapPublicIpOnLaunch=true
        DescribeRouteTables => routeTableSet.routeSet.state=active,active
        web = CreateSecurityGroup GroupName=web GroupDescription=web
        DescribeSecurityGroups GroupName.1=web => securityGroupInfo.vpcId=$default
        RunInstances ImageId=ami-12345678 SecurityGroup.1=web Placement.AvailabilityZone=us-east-1b => instancesSet.groupSet.groupId=$web instancesSet.privateIpAddress=172.31.16.4
        RunInstances ImageId=ami-12345678 CapacityReservationSpecification.CapacityReservationPreference=none => instancesSet.capacityReservationSpecification.capacityReservationPreference=none
        RunInstances ImageId=ami-12345678 SecurityGroup.1=db => InvalidGroup.NotFound");
    script.run(&"CreateVpc CidrBlock=10.0.0.0/16 => vpc.isDefault=false\nCreateInternetGateway\n".repeat(5));
    script.run("CreateVpc CidrBlock=10.0.0.0/16 => VpcLimitExceeded");
    check(&["RunInstances ImageId=ami-12345678 => VPCIdNotSpecified"]);
}

#[test]
fn an_image_is_known_in_its_own_region_or_when_it_is_pinned() {
    let mut script = Script::exactly(Settings { images: ["ami-0000aaaa".into()].into(), ..Settings::default() });
    script
        .ids
        .extend([("here", "us-east-1"), ("there", "eu-west-1")].map(|(name, at)| (name.into(), IMAGES[0].id(at))));
    script.run("
        RunInstances ImageId=$here InstanceType=t3.micro
        RunInstances ImageId=ami-0000aaaa InstanceType=t4g.micro => instancesSet.architecture=arm64
        RunInstances ImageId=$here InstanceType=t4g.micro => InvalidParameterValue: The architecture 'arm64'
        RunInstances ImageId=$here InstanceType=t3.huge => InvalidParameterValue
        RunInstances ImageId=$there => InvalidAMIID.NotFound: The image id '[$there]' does not exist
        DescribeImages ImageId.1=ami-0000bbbb => InvalidAMIID.NotFound
        DescribeImages ImageId.1=ubuntu => InvalidAMIID.Malformed
        DescribeImages Owner.1=099720109477 Filter.1.Name=name Filter.1.Value.1=ubuntu/*jammy*amd64* => imagesSet.rootDeviceName=/dev/sda1
        DescribeInstanceTypes InstanceType.1=c7g.2xlarge => instanceTypeSet.vCpuInfo.defaultVCpus=8 instanceTypeSet.memoryInfo.sizeInMiB=16384");
}

#[test]
fn malformed_ids_and_unknown_rules_have_their_own_codes() {
    let rule = "ModifySecurityGroupRules GroupId=$sg SecurityGroupRule.1.SecurityGroupRuleId=sgr-00000000";
    check(&[NETWORK, &format!("
        DescribeSecurityGroupRules Filter.1.Name=group-id Filter.1.Value.1=web => InvalidGroupId.Malformed: The security group ID 'web' is malformed
        DescribeSubnets SubnetId.1=subnet-xyz => InvalidSubnetID.Malformed
        {rule} => MissingParameter
        {rule} SecurityGroupRule.1.SecurityGroupRule.CidrIpv4=10.0.0.0/8 => InvalidSecurityGroupRuleId.NotFound")]);
}

#[test]
fn a_template_has_versions_and_a_launch_overrides_it() {
    check(&[NETWORK, "
        web = CreateLaunchTemplate LaunchTemplateName=web LaunchTemplateData.ImageId=ami-12345678 LaunchTemplateData.SecurityGroupId.1=$sg LaunchTemplateData.InstanceType=t3.micro
        CreateLaunchTemplate LaunchTemplateName=web LaunchTemplateData.KeyName=k => InvalidLaunchTemplateName.AlreadyExistsException
        CreateLaunchTemplateVersion LaunchTemplateId=$web SourceVersion=1 LaunchTemplateData.KeyName=k => launchTemplateVersion.launchTemplateData.securityGroupIdSet=$sg
        CreateLaunchTemplateVersion LaunchTemplateId=$web LaunchTemplateData.UserData=!! => InvalidUserData.Malformed
        DescribeLaunchTemplates LaunchTemplateName.1=web => launchTemplates.defaultVersionNumber=1 launchTemplates.latestVersionNumber=2
        RunInstances LaunchTemplate.LaunchTemplateId=$web LaunchTemplate.Version=$Latest SubnetId=$subnet => InvalidKeyPair.NotFound
        RunInstances LaunchTemplate.LaunchTemplateId=$web LaunchTemplate.Version=3 SubnetId=$subnet => InvalidLaunchTemplateId.VersionNotFound
        host = RunInstances LaunchTemplate.LaunchTemplateName=web SubnetId=$subnet InstanceType=t3.large => instancesSet.instanceType=t3.large instancesSet.groupSet.groupId=$sg
        CreateTags ResourceId.1=$host Tag.1.Key=Name Tag.1.Value=a
        DescribeTags => tagSet.value=a,$web,1
        DeleteLaunchTemplateVersions LaunchTemplateId=$web LaunchTemplateVersion.1=1 LaunchTemplateVersion.2=2 => successfullyDeletedLaunchTemplateVersionSet.versionNumber=2
        DeleteLaunchTemplate LaunchTemplateName=web
        DescribeLaunchTemplateVersions LaunchTemplateId=$web => InvalidLaunchTemplateId.NotFound"]);
}

#[test]
fn a_volume_attaches_in_its_zone_only_grows_and_outlives_its_instance() {
    check(&[
        NETWORK,
        HOST,
        DISK,
        &format!(
            "
        far = CreateVolume AvailabilityZone=us-east-1b Size=1 VolumeType=gp3 => iops=3000 status=creating
        CreateVolume AvailabilityZone=us-east-1a Size=10 VolumeType=io2 => InvalidParameterCombination
        {ATTACH} => IncorrectState
        wait 30s
        AttachVolume VolumeId=$far InstanceId=$host Device=/dev/sdf => InvalidVolume.ZoneMismatch
        {ATTACH} => status=attaching
        {ATTACH} => VolumeInUse
        DeleteVolume VolumeId=$disk => VolumeInUse: Volume $disk is currently attached to $host
        ModifyVolume VolumeId=$disk Size=5 => InvalidParameterValue
        ModifyVolume VolumeId=$disk Size=50 => volumeModification.targetIops=150
        ModifyVolume VolumeId=$disk Size=60 => IncorrectModificationState
        DeleteVolume VolumeId=$far
        TerminateInstances InstanceId.1=$host
        wait 30s
        DescribeVolumes => volumeSet.volumeId=$disk volumeSet.status=available"
        ),
    ]);
}

#[test]
fn an_instance_changes_its_type_only_while_stopped_and_holds_its_placement_group() {
    check(&[NETWORK, "
        CreatePlacementGroup GroupName=near Strategy=spread
        CreatePlacementGroup GroupName=near Strategy=cluster => InvalidPlacementGroup.Duplicate
        RunInstances ImageId=ami-12345678 SubnetId=$subnet IamInstanceProfile.Name=none => InvalidParameterValue: Value (none) for parameter iamInstanceProfile.name
        host = RunInstances ImageId=ami-12345678 SubnetId=$subnet Placement.GroupName=near
        DeletePlacementGroup GroupName=near => InvalidPlacementGroup.InUse
        StopInstances InstanceId.1=$host => IncorrectInstanceState
        wait 30s
        ModifyInstanceAttribute InstanceId=$host InstanceType.Value=t3.large => IncorrectInstanceState
        StopInstances InstanceId.1=$host => instancesSet.currentState.name=stopping
        wait 30s
        ModifyInstanceAttribute InstanceId=$host InstanceType.Value=t3.large
        StartInstances InstanceId.1=$host
        DescribeInstances => reservationSet.instancesSet.instanceType=t3.large reservationSet.instancesSet.instanceState.name=pending"]);
}

#[test]
fn an_instance_lies_in_one_of_its_groups_partitions() {
    check(&[NETWORK, "
        CreatePlacementGroup GroupName=apart Strategy=partition PartitionCount=2
        RunInstances ImageId=ami-12345678 SubnetId=$subnet Placement.GroupName=apart Placement.PartitionNumber=3 => InvalidParameterValue
        RunInstances ImageId=ami-12345678 SubnetId=$subnet Placement.GroupName=apart Placement.PartitionNumber=2 => instancesSet.placement.partitionNumber=2"]);
}

#[test]
fn secondary_addresses_are_taken_from_the_subnet_and_given_back() {
    check(&["
        vpc = CreateVpc CidrBlock=10.1.0.0/16
        subnet = CreateSubnet VpcId=$vpc CidrBlock=10.1.0.0/28
        own = CreateNetworkInterface SubnetId=$subnet PrivateIpAddresses.1.PrivateIpAddress=10.1.0.9 PrivateIpAddresses.2.PrivateIpAddress=10.1.0.7 PrivateIpAddresses.2.Primary=true
        DescribeNetworkInterfaces => networkInterfaceSet.privateIpAddress=10.1.0.7
        CreateNetworkInterface SubnetId=$subnet PrivateIpAddress=10.1.0.9 => InvalidIPAddress.InUse
        CreateNetworkInterface SubnetId=$subnet SecondaryPrivateIpAddressCount=9 => InsufficientFreeAddressesInSubnet
        DescribeSubnets SubnetId.1=$subnet => subnetSet.availableIpAddressCount=9
        DeleteNetworkInterface NetworkInterfaceId=$own
        DescribeSubnets SubnetId.1=$subnet => subnetSet.availableIpAddressCount=11"]);
}

#[test]
fn an_interface_has_ipv6_addresses_only_in_a_subnet_with_such_a_range() {
    check(&[
        NETWORK,
        "CreateNetworkInterface SubnetId=$subnet Ipv6AddressCount=1 => InvalidParameterValue: Subnet does not contain any IPv6",
    ]);
}

#[tokio::test]
async fn volumes_that_outlive_their_instance_are_swept_by_their_tags_alone() {
    let stays = "BlockDeviceMapping.1.DeviceName=/dev/xvda BlockDeviceMapping.1.Ebs.DeleteOnTermination=false";
    let in_template = stays.replace("Block", "LaunchTemplateData.Block");
    let mut world = World::new(&[]).await;
    world
        .tool(NETWORK)
        .await
        .tool(&format!(
            "
        CreatePlacementGroup GroupName=near Strategy=spread
        CreateLaunchTemplate LaunchTemplateName=web LaunchTemplateData.ImageId=ami-12345678 {in_template}
        RunInstances LaunchTemplate.LaunchTemplateName=web SubnetId=$subnet Placement.GroupName=near
        {HOST} {stays} BlockDeviceMapping.2.DeviceName=/dev/sdb BlockDeviceMapping.2.Ebs.VolumeSize=1
        {DISK}\n{ATTACH}"
        ))
        .await;
    world.assert_swept(&world.sweep_with(|_| None).await);
}

#[tokio::test]
async fn a_root_volume_is_ours_and_a_volume_that_someone_else_attached_is_not() {
    let mut world = World::new(&[]).await;
    world.tool(NETWORK).await.tool(HOST).await.name("root", ("attachmentSet.instanceId", "$host"), "volumeId");
    world.tool("ModifyVolume VolumeId=$root Size=20").await.others.run(DISK).run(ATTACH);
    world.assert_refused("DetachVolume VolumeId=$disk", "$disk does not belong").await;
    world.assert_refused("TerminateInstances InstanceId.1=$host", "would also change $disk").await;
    world.assert_left(&world.sweep().await, "host", "$disk, which is not ours");
}

#[tokio::test]
async fn a_name_does_not_reach_someone_elses_template_or_group() {
    let mut world = World::new(&[]).await;
    world.others.run("CreateLaunchTemplate LaunchTemplateName=web LaunchTemplateData.KeyName=k");
    world.others.run("CreatePlacementGroup GroupName=near Strategy=spread");
    world.assert_refused("DeleteLaunchTemplate LaunchTemplateName=web", "does not belong").await;
    world.assert_refused("DeletePlacementGroup GroupName=near", "does not belong").await;
}

#[tokio::test]
async fn a_scenario_finds_the_volume_that_its_instance_left() {
    let stays = "BlockDeviceMapping.1.DeviceName=/dev/xvda BlockDeviceMapping.1.Ebs.DeleteOnTermination=false";
    let mut world = World::new(&[]).await;
    world.others.run(NETWORK);
    world.tool(&format!("{HOST} {stays}\nTerminateInstances InstanceId.1=$host")).await;
    let owner = Owner { run: "ours".into(), scenario: "scenario".into(), ..Owner::default() };
    let claim = world.journal.view(|entries| Claim::of_scenario(&owner, entries));
    let kinds: Vec<String> = claim.look(&*world.cloud).await.into_iter().map(|left| left.handle.kind).collect();
    assert_eq!(kinds, ["ebs_volume"]);
}
