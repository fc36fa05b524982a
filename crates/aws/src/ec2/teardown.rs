//! The calls that delete each kind of EC2 resource.

use anyhow::Result;
use serde_json::{Value, json};

use super::inventory::{filter, is_not_found};
use super::surroundings::is_abandoned;
use super::xml;
use crate::Aws;
use chaos_aws_services::ec2::kinds::{ADDRESS, INTERFACE, Kind, ROUTE_TABLE, SECURITY_GROUP, SUBNET, VPC};
use chaos_core::cloud::{ApiError, Deletion, FIRST_TABLE_TAG, Params, RUN_TAG, Resource};

impl Aws {
    pub(crate) async fn tear_down(&self, resource: &Resource) -> Result<Deletion> {
        let (id, detail) = (resource.id(), &resource.detail);
        let kind = Kind::named(&resource.handle.kind).ok_or_else(|| anyhow::anyhow!("{id} is of no known type"))?;
        let send = async |action: &str, params: Value| self.write(&resource.handle.region, action, &params).await;
        for (action, params) in (kind.detach)(resource) {
            send(action, params).await?;
        }
        match kind.name {
            "network_acl" => self.hand_subnets_back(resource).await?,
            "eip" => {
                if let Some(association) = xml::text(detail, "associationId") {
                    send("DisassociateAddress", json!({"AssociationId": association})).await.map_err(as_lag)?;
                }
            }
            "vpc" => self.restore_main_table(resource).await?,
            "vpc_ipam_pool" if detail["ipamScopeType"] == "public" => return self.delete_public_pool(resource).await,
            _ => {}
        }
        let sent = match kind.delete.map(|delete| delete(resource)) {
            _ if *kind == ADDRESS => self.release(resource).await,
            Some((action, params)) => send(action, params).await,
            None => send(&format!("Delete{}", kind.stem), json!({kind.id_param: id})).await,
        };
        let is_blocked = |error: &anyhow::Error| {
            error.downcast_ref().is_some_and(|own: &ApiError| own.code == "DependencyViolation")
        };
        if sent.as_ref().is_err_and(is_blocked) && [SUBNET.name, SECURITY_GROUP.name].contains(&kind.name) {
            self.clear_abandoned_interfaces(kind, resource).await?;
        }
        sent.map(|()| Deletion::Sent)
    }

    async fn clear_abandoned_interfaces(&self, kind: &Kind, used: &Resource) -> Result<()> {
        let (region, vpc) = (&used.handle.region, xml::text(&used.detail, "vpcId").unwrap_or_default());
        let vpcs = self.list_by(region, &VPC, VPC.id_filter, &[&vpc]).await?;
        if vpcs.iter().any(|vpc| vpc.tag(RUN_TAG).is_some() && vpc.tag(RUN_TAG) == used.tag(RUN_TAG)) {
            let interfaces = self.list_by(region, &INTERFACE, kind.id_filter, &[used.id()]).await?;
            for interface in interfaces.into_iter().filter(is_abandoned) {
                self.write(region, "DeleteNetworkInterface", &json!({"NetworkInterfaceId": interface.id()})).await?;
            }
        }
        Ok(())
    }

    /// For a while after its NAT has gone, releasing an address fails with the *interface's* NotFound.
    async fn release(&self, address: &Resource) -> Result<()> {
        let params = Params::from_iter([("AllocationId", address.id())]);
        match self.ec2(&address.handle.region, "ReleaseAddress", &params).await {
            Err(error) if error.downcast_ref().is_some_and(|own: &ApiError| own.code == ADDRESS.not_found_code) => {
                Ok(())
            }
            result => result.map(drop).map_err(as_lag),
        }
    }

    /// A VPC takes along only its main table. Where the run put its own there, the first one would block the delete.
    async fn restore_main_table(&self, vpc: &Resource) -> Result<()> {
        let (Some(first), region) = (vpc.tag(FIRST_TABLE_TAG), &vpc.handle.region) else { return Ok(()) };
        let tables = self.list(region, &ROUTE_TABLE, &filter("vpc-id", &[vpc.id()])).await?;
        let is_ours =
            |table: &&Resource| table.id() != first && table.tag(RUN_TAG) == vpc.tag(RUN_TAG) && !table.is_kept();
        let ours = tables.iter().filter(|table| table.tag(RUN_TAG).is_some()).filter(is_ours);
        for table in ours.filter(|_| tables.iter().any(|table| table.id() == first)).collect::<Vec<_>>() {
            let is_main = |entry: &&Value| entry["main"] == "true";
            let Some(main) = xml::items(&table.detail, "associationSet").into_iter().find(is_main) else { continue };
            let params = json!({"AssociationId": main["routeTableAssociationId"], "RouteTableId": first});
            self.write(region, "ReplaceRouteTableAssociation", &params).await?;
            self.write(region, "DeleteRouteTable", &json!({"RouteTableId": table.id()})).await?;
        }
        Ok(())
    }

    /// The public scope allows no cascade, so the ranges go first, one by one.
    async fn delete_public_pool(&self, pool: &Resource) -> Result<Deletion> {
        let (region, mut ranges) = (&pool.handle.region, self.pool_ranges(pool).await?);
        ranges.retain(|range| !matches!(range["state"].as_str(), Some("deprovisioned" | "failed-provision")));
        if ranges.is_empty() {
            return self
                .write(region, "DeleteIpamPool", &json!({"IpamPoolId": pool.id()}))
                .await
                .map(|()| Deletion::Sent);
        }
        for range in ranges.iter().filter(|range| !range["state"].as_str().unwrap_or_default().starts_with("pending")) {
            let params = json!({"IpamPoolId": pool.id(), "Cidr": range["cidr"]});
            self.write(region, "DeprovisionIpamPoolCidr", &params).await?;
        }
        Ok(Deletion::Preparing)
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
        let found = self.list(region, &chaos_aws_services::ec2::kinds::NETWORK_ACL, &Params::flatten(&filters)).await?;
        let default = found.first().ok_or_else(|| anyhow::anyhow!("its VPC shows no default network ACL"))?;
        for association in associations {
            let params = json!({"AssociationId": association, "NetworkAclId": default.id()});
            self.write(region, "ReplaceNetworkAclAssociation", &params).await?;
        }
        Ok(())
    }

    /// Only a group's rules block a delete; a route to something deleted just turns into a black hole.
    pub(crate) async fn revoke_references(&self, from: &Resource, to: &str) -> Result<()> {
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

/// An address that a NAT has only just let go answers `AuthFailure`, which passes like any other refusal.
fn as_lag(error: anyhow::Error) -> anyhow::Error {
    match error.downcast_ref::<ApiError>() {
        Some(refusal) if refusal.code == "AuthFailure" => ApiError { status: 400, ..refusal.clone() }.into(),
        _ => error,
    }
}
