//! The calls that delete each kind of EC2 resource.

use anyhow::Result;
use serde_json::{Value, json};

use super::inventory::is_not_found;
use super::kinds::{Kind, SECURITY_GROUP};
use super::{Aws, xml};
use crate::cloud::{ApiError, Params, Resource};

impl Aws {
    pub(super) async fn tear_down(&self, resource: &Resource) -> Result<()> {
        let (id, detail) = (resource.id(), &resource.detail);
        let kind = Kind::named(&resource.handle.kind).ok_or_else(|| anyhow::anyhow!("{id} is of no known type"))?;
        let send = async |action: &str, params: Value| self.write(&resource.handle.region, action, &params).await;
        match kind.name {
            "internet_gateway" => {
                for vpc in xml::texts(detail, "attachmentSet.vpcId") {
                    send("DetachInternetGateway", json!({"InternetGatewayId": id, "VpcId": vpc})).await?;
                }
            }
            "route_table" => {
                for association in xml::texts(detail, "associationSet.routeTableAssociationId") {
                    send("DisassociateRouteTable", json!({"AssociationId": association})).await?;
                }
            }
            "network_acl" => self.hand_subnets_back(resource).await?,
            "network_interface" => {
                if let Some(attachment) = xml::text(detail, "attachment.attachmentId") {
                    send("DetachNetworkInterface", json!({"AttachmentId": attachment})).await?;
                }
            }
            "eip" => {
                if let Some(association) = xml::text(detail, "associationId") {
                    send("DisassociateAddress", json!({"AssociationId": association})).await?;
                }
            }
            _ => {}
        }
        match kind.name {
            "eip" => send("ReleaseAddress", json!({"AllocationId": id})).await,
            "instance" => send("TerminateInstances", json!({"InstanceId": [id]})).await,
            "vpc_endpoint" => send("DeleteVpcEndpoints", json!({"VpcEndpointId": [id]})).await,
            // Every live user of the pool is gone by now; the cascade drops its ranges and lingering allocations.
            "vpc_ipam_pool" => send("DeleteIpamPool", json!({"IpamPoolId": id, "Cascade": true})).await,
            "vpc_ipam_pool_cidr_allocation" => {
                let pool = &resource.handle.source;
                let params = json!({"IpamPoolId": pool, "IpamPoolAllocationId": id, "Cidr": detail["cidr"]});
                send("ReleaseIpamPoolAllocation", params).await
            }
            _ => send(&format!("Delete{}", kind.stem), json!({kind.id_param: id})).await,
        }
    }

    /// A write that is content to find its work already done.
    async fn write(&self, region: &str, action: &str, params: &Value) -> Result<()> {
        let is_detached = |error: &anyhow::Error| {
            error.downcast_ref::<ApiError>().is_some_and(|error| error.code == "Gateway.NotAttached")
        };
        let reply = match self.ec2(region, action, &Params::flatten(params)).await {
            Err(error) if is_not_found(&error) || is_detached(&error) => return Ok(()),
            reply => reply?,
        };
        // A batch reports its failures inside a 200.
        match xml::text(&reply, "unsuccessful.error.code").filter(|code| !code.ends_with("NotFound")) {
            Some(code) => {
                Err(ApiError::new(400, code, xml::text(&reply, "unsuccessful.error.message").unwrap_or_default())
                    .into())
            }
            None => Ok(()),
        }
    }

    /// A subnet always has an ACL, so its association can only be moved to the default one.
    async fn hand_subnets_back(&self, acl: &Resource) -> Result<()> {
        let associations = xml::texts(&acl.detail, "associationSet.networkAclAssociationId");
        if associations.is_empty() {
            return Ok(());
        }
        let region = &acl.handle.region;
        let filters = json!({"Filter": [{"Name": "vpc-id", "Value": acl.uses}, {"Name": "default", "Value": [true]}]});
        let found = self.list(region, &super::kinds::NETWORK_ACL, &Params::flatten(&filters)).await?;
        let default = found.first().ok_or_else(|| anyhow::anyhow!("its VPC shows no default network ACL"))?;
        for association in associations {
            let params = json!({"AssociationId": association, "NetworkAclId": default.id()});
            self.write(region, "ReplaceNetworkAclAssociation", &params).await?;
        }
        Ok(())
    }

    /// Only a group's rules block a delete; a route to something deleted just turns into a black hole.
    pub(super) async fn revoke_references(&self, from: &Resource, to: &str) -> Result<()> {
        if from.handle.kind != SECURITY_GROUP.name {
            return Ok(());
        }
        for (set, action) in
            [("ipPermissions", "RevokeSecurityGroupIngress"), ("ipPermissionsEgress", "RevokeSecurityGroupEgress")]
        {
            for rule in xml::items(&from.detail, set) {
                if xml::texts(rule, "groups.groupId").iter().any(|group| group == to) {
                    let permission = json!({
                        "IpProtocol": rule["ipProtocol"], "FromPort": rule["fromPort"], "ToPort": rule["toPort"],
                        "Groups": [{"GroupId": to}],
                    });
                    let params = json!({"GroupId": from.id(), "IpPermissions": [permission]});
                    self.write(&from.handle.region, action, &params).await?;
                }
            }
        }
        Ok(())
    }
}
