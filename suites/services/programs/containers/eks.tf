resource "aws_eks_cluster" "main" {
  name                      = "main"
  role_arn                  = aws_iam_role.for["eks"].arn
  version                   = "1.3${3 + var.revision}"
  enabled_cluster_log_types = slice(["api", "audit"], 0, var.revision)
  tags                      = local.tags
  depends_on                = [aws_cloudwatch_log_group.cluster]

  vpc_config {
    subnet_ids              = aws_subnet.main[*].id
    security_group_ids      = [aws_security_group.main.id]
    endpoint_private_access = var.revision == 2
  }

  access_config {
    authentication_mode = var.revision == 1 ? "API_AND_CONFIG_MAP" : "API"
  }
}

resource "aws_cloudwatch_log_group" "cluster" {
  name = "/aws/eks/main/cluster"
}

resource "aws_vpc_security_group_ingress_rule" "to_cluster" {
  security_group_id            = aws_eks_cluster.main.vpc_config[0].cluster_security_group_id
  referenced_security_group_id = aws_security_group.main.id
  ip_protocol                  = "tcp"
  from_port                    = 443
  to_port                      = 442 + var.revision
}

resource "aws_ec2_tag" "discovery" {
  resource_id = aws_eks_cluster.main.vpc_config[0].cluster_security_group_id
  key         = "karpenter.sh/discovery"
  value       = "main"
}

resource "aws_eks_node_group" "main" {
  cluster_name    = aws_eks_cluster.main.name
  node_group_name = "default"
  node_role_arn   = aws_iam_role.for["ec2"].arn
  subnet_ids      = aws_subnet.main[*].id
  version         = aws_eks_cluster.main.version
  labels          = { "revision-${var.revision}" = "yes" }
  tags            = local.tags

  scaling_config {
    min_size     = 1
    desired_size = var.revision
    max_size     = 3
  }

  taint {
    key    = "dedicated"
    value  = "team-${var.revision}"
    effect = "NO_SCHEDULE"
  }
}

resource "aws_autoscaling_group_tag" "autoscaler" {
  autoscaling_group_name = aws_eks_node_group.main.resources[0].autoscaling_groups[0].name

  tag {
    key                 = "k8s.io/cluster-autoscaler/node-template/label/revision"
    value               = var.revision
    propagate_at_launch = false
  }
}

resource "aws_eks_fargate_profile" "main" {
  cluster_name           = aws_eks_cluster.main.name
  fargate_profile_name   = "default"
  pod_execution_role_arn = aws_iam_role.for["eks-fargate-pods"].arn
  subnet_ids             = aws_subnet.main[*].id
  tags                   = local.tags

  selector {
    namespace = "jobs"
    labels    = { runs-on = "fargate" }
  }
}

data "aws_eks_addon_version" "cni" {
  addon_name         = "vpc-cni"
  kubernetes_version = "1.34"
  most_recent        = var.revision == 2
}

resource "aws_eks_addon" "cni" {
  cluster_name         = aws_eks_cluster.main.name
  addon_name           = "vpc-cni"
  addon_version        = data.aws_eks_addon_version.cni.version
  configuration_values = jsonencode({ env = { WARM_IP_TARGET = tostring(var.revision) } })
  tags                 = local.tags

  pod_identity_association {
    role_arn        = aws_iam_role.for["pods.eks"].arn
    service_account = "aws-node"
  }
}

resource "aws_eks_access_entry" "viewer" {
  cluster_name      = aws_eks_cluster.main.name
  principal_arn     = aws_iam_role.execution.arn
  kubernetes_groups = ["team-${var.revision}"]
  tags              = local.tags
}

resource "aws_eks_access_policy_association" "viewer" {
  cluster_name  = aws_eks_cluster.main.name
  principal_arn = aws_eks_access_entry.viewer.principal_arn
  policy_arn    = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy"

  access_scope {
    type       = "namespace"
    namespaces = ["team-${var.revision}"]
  }
}

resource "aws_eks_pod_identity_association" "app" {
  cluster_name         = aws_eks_cluster.main.name
  namespace            = "default"
  service_account      = "app"
  role_arn             = aws_iam_role.for["pods.eks"].arn
  disable_session_tags = var.revision == 2
  tags                 = local.tags
}

resource "aws_eks_identity_provider_config" "staff" {
  cluster_name = aws_eks_cluster.main.name
  tags         = local.tags

  oidc {
    identity_provider_config_name = "staff"
    issuer_url                    = "https://issuer.test"
    client_id                     = "kubernetes"
    groups_claim                  = "groups"
  }
}

data "aws_eks_cluster" "main" {
  name = aws_eks_cluster.main.id
}

data "aws_eks_cluster_auth" "main" {
  name = aws_eks_cluster.main.id
}

data "aws_eks_clusters" "all" {
  depends_on = [aws_eks_cluster.main]
}

data "aws_eks_cluster_versions" "usual" {
  default_only = true
}

data "aws_eks_node_groups" "all" {
  cluster_name = aws_eks_node_group.main.cluster_name
}

data "aws_eks_node_group" "main" {
  cluster_name    = aws_eks_node_group.main.cluster_name
  node_group_name = aws_eks_node_group.main.node_group_name
}

data "aws_eks_addon" "cni" {
  cluster_name = aws_eks_addon.cni.cluster_name
  addon_name   = aws_eks_addon.cni.addon_name
}

data "aws_eks_access_entry" "viewer" {
  cluster_name  = aws_eks_access_entry.viewer.cluster_name
  principal_arn = aws_eks_access_entry.viewer.principal_arn
}
