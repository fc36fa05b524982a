resource "aws_lb" "web" {
  name            = "chaos-web"
  subnets         = slice(aws_subnet.public[*].id, 0, var.revision + 1)
  security_groups = slice(aws_security_group.web[*].id, 0, var.revision)
  idle_timeout    = 60 * var.revision
  tags            = local.tags
  depends_on      = [aws_internet_gateway.main]

  access_logs {
    enabled = true
    bucket  = aws_s3_bucket_policy.logs.bucket
    prefix  = "web"
  }
}

resource "aws_lb" "tcp" {
  name                             = "chaos-tcp"
  load_balancer_type               = "network"
  enable_cross_zone_load_balancing = !local.first
  depends_on                       = [aws_internet_gateway.main]

  subnet_mapping {
    subnet_id     = aws_subnet.public[0].id
    allocation_id = aws_eip.tcp.id
  }
}

resource "aws_lb_target_group" "web" {
  for_each             = toset(["blue", "green"])
  name                 = "chaos-${each.key}"
  target_type          = "ip"
  protocol             = "HTTP"
  port                 = 8080
  vpc_id               = aws_vpc.main.id
  deregistration_delay = 10 * var.revision
  tags                 = local.tags

  health_check {
    path    = "/health/${var.revision}"
    matcher = "200-299"
  }

  stickiness {
    type    = "lb_cookie"
    enabled = !local.first
  }
}

resource "aws_alb_target_group" "tcp" {
  name_prefix       = "chaos"
  protocol          = "TCP"
  port              = 5432
  vpc_id            = aws_vpc.main.id
  proxy_protocol_v2 = !local.first

  health_check {
    protocol = "TCP"
    interval = 10 * var.revision
  }
}

resource "aws_lb_target_group" "function" {
  name                               = "chaos-function"
  target_type                        = "lambda"
  lambda_multi_value_headers_enabled = !local.first
}

resource "aws_lb_target_group_attachment" "web" {
  target_group_arn = aws_lb_target_group.web["blue"].arn
  target_id        = "10.20.0.${100 + var.revision}"
  port             = 8080
}

resource "aws_lb_listener" "http" {
  load_balancer_arn = aws_lb.web.arn
  port              = 80
  tags              = local.tags

  default_action {
    type = "redirect"
    redirect {
      port        = 443
      protocol    = "HTTPS"
      status_code = local.first ? "HTTP_302" : "HTTP_301"
    }
  }
}

resource "aws_lb_listener" "https" {
  load_balancer_arn                    = aws_lb.web.arn
  port                                 = 443
  protocol                             = "HTTPS"
  certificate_arn                      = aws_acm_certificate_validation.site["www"].certificate_arn
  ssl_policy                           = local.first ? null : "ELBSecurityPolicy-TLS13-1-2-2021-06"
  routing_http_response_server_enabled = local.first

  default_action {
    type             = "forward"
    target_group_arn = aws_lb_target_group.web[local.first ? "blue" : "green"].arn
  }
}

resource "aws_alb_listener" "tcp" {
  load_balancer_arn = aws_lb.tcp.arn
  port              = 5431 + var.revision
  protocol          = "TCP"

  default_action {
    type             = "forward"
    target_group_arn = aws_alb_target_group.tcp.arn
  }
}

resource "aws_lb_listener_certificate" "api" {
  listener_arn    = aws_lb_listener.https.arn
  certificate_arn = aws_acm_certificate_validation.site["api"].certificate_arn
}

resource "aws_lb_listener_rule" "canary" {
  listener_arn = aws_lb_listener.https.arn
  priority     = 10 * var.revision
  tags         = local.tags

  action {
    type = "authenticate-oidc"
    authenticate_oidc {
      issuer                 = "https://login.example.org"
      authorization_endpoint = "https://login.example.org/authorize"
      token_endpoint         = "https://login.example.org/token"
      user_info_endpoint     = "https://login.example.org/user"
      client_id              = "web"
      client_secret          = "only-an-example"
    }
  }

  action {
    type = "forward"
    forward {
      dynamic "target_group" {
        for_each = { blue = 100 - 10 * var.revision, green = 10 * var.revision }
        content {
          arn    = aws_lb_target_group.web[target_group.key].arn
          weight = target_group.value
        }
      }
    }
  }

  condition {
    host_header {
      values = ["www.${local.domain}"]
    }
  }

  condition {
    query_string {
      key   = "canary"
      value = var.revision
    }
  }
}

resource "aws_alb_listener_rule" "health" {
  listener_arn = aws_lb_listener.http.arn

  action {
    type = "fixed-response"
    fixed_response {
      content_type = "text/plain"
      message_body = "revision ${var.revision}"
      status_code  = 200
    }
  }

  condition {
    path_pattern {
      values = ["/health"]
    }
  }
}

data "aws_lb" "web" {
  arn = aws_lb.web.arn
}

data "aws_lbs" "tagged" {
  tags = aws_lb.web.tags
}

data "aws_lb_hosted_zone_id" "web" {}

data "aws_lb_listener" "http" {
  load_balancer_arn = aws_lb_listener.http.load_balancer_arn
  port              = 80
}

data "aws_lb_listener_rule" "canary" {
  arn = aws_lb_listener_rule.canary.arn
}

data "aws_lb_target_group" "blue" {
  name = aws_lb_target_group.web["blue"].name
}
