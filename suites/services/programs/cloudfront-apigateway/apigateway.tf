resource "aws_api_gateway_account" "main" {
  cloudwatch_role_arn = aws_iam_role.services.arn
}

resource "aws_api_gateway_rest_api" "shop" {
  name                     = "shop"
  description              = "Revision ${var.revision}"
  binary_media_types       = local.first ? ["image/png"] : ["image/png", "*/*"]
  minimum_compression_size = 1024 * var.revision
  tags                     = local.tags

  endpoint_configuration {
    types = ["REGIONAL"]
  }
}

resource "aws_api_gateway_rest_api_policy" "shop" {
  rest_api_id = aws_api_gateway_rest_api.shop.id
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Principal = "*"
      Action    = "execute-api:Invoke"
      Resource  = "${aws_api_gateway_rest_api.shop.execution_arn}/*"
      Condition = { IpAddress = { "aws:SourceIp" = "192.0.2.${var.revision}/32" } }
    }]
  })
}

locals {
  pets = {
    openapi = "3.0.1"
    info    = { title = "pets", version = "${var.revision}.0" }
    paths = {
      "/pets" = {
        get = {
          x-amazon-apigateway-integration = {
            type                 = "HTTP_PROXY"
            httpMethod           = "GET"
            payloadFormatVersion = "1.0"
            uri                  = "https://pets.example.org/${var.revision}"
          }
        }
      }
    }
  }
}

resource "aws_api_gateway_rest_api" "pets" {
  name = "pets"
  body = jsonencode(local.pets)
}

resource "aws_api_gateway_deployment" "pets" {
  rest_api_id = aws_api_gateway_rest_api.pets.id
  description = "Revision ${var.revision}"
}

resource "aws_api_gateway_rest_api" "imported" {
  name = "imported"
}

resource "aws_api_gateway_rest_api_put" "imported" {
  rest_api_id      = aws_api_gateway_rest_api.imported.id
  fail_on_warnings = false
  body             = yamlencode(merge(local.pets, { info = { title = "imported", version = "1" } }))
}

resource "aws_api_gateway_resource" "orders" {
  rest_api_id = aws_api_gateway_rest_api.shop.id
  parent_id   = aws_api_gateway_rest_api.shop.root_resource_id
  path_part   = local.first ? "orders" : "purchases"
}

resource "aws_api_gateway_resource" "proxy" {
  rest_api_id = aws_api_gateway_rest_api.shop.id
  parent_id   = aws_api_gateway_rest_api.shop.root_resource_id
  path_part   = "{proxy+}"
}

resource "aws_api_gateway_authorizer" "token" {
  rest_api_id                      = aws_api_gateway_rest_api.shop.id
  name                             = "token"
  authorizer_uri                   = aws_lambda_function.handler.invoke_arn
  authorizer_credentials           = aws_iam_role.services.arn
  authorizer_result_ttl_in_seconds = local.first ? 300 : 0
}

resource "aws_api_gateway_model" "order" {
  rest_api_id  = aws_api_gateway_rest_api.shop.id
  name         = "Order"
  content_type = "application/json"
  schema       = jsonencode({ type = "object", title = "Order ${var.revision}" })
}

resource "aws_api_gateway_request_validator" "body" {
  rest_api_id                 = aws_api_gateway_rest_api.shop.id
  name                        = "body"
  validate_request_body       = true
  validate_request_parameters = !local.first
}

resource "aws_api_gateway_method" "order" {
  rest_api_id          = aws_api_gateway_rest_api.shop.id
  resource_id          = aws_api_gateway_resource.orders.id
  http_method          = "POST"
  authorization        = "CUSTOM"
  authorizer_id        = aws_api_gateway_authorizer.token.id
  api_key_required     = local.first
  request_validator_id = aws_api_gateway_request_validator.body.id
  request_models       = { "application/json" = aws_api_gateway_model.order.name }
  request_parameters   = { "method.request.header.X-Revision-${var.revision}" = false }
}

resource "aws_api_gateway_integration" "order" {
  rest_api_id             = aws_api_gateway_rest_api.shop.id
  resource_id             = aws_api_gateway_resource.orders.id
  http_method             = aws_api_gateway_method.order.http_method
  type                    = "AWS_PROXY"
  integration_http_method = "POST"
  uri                     = aws_lambda_function.handler.invoke_arn
  timeout_milliseconds    = 10000 * var.revision
}

resource "aws_api_gateway_method" "cors" {
  rest_api_id   = aws_api_gateway_rest_api.shop.id
  resource_id   = aws_api_gateway_resource.orders.id
  http_method   = "OPTIONS"
  authorization = "NONE"
}

resource "aws_api_gateway_integration" "cors" {
  rest_api_id       = aws_api_gateway_rest_api.shop.id
  resource_id       = aws_api_gateway_resource.orders.id
  http_method       = aws_api_gateway_method.cors.http_method
  type              = "MOCK"
  request_templates = { "application/json" = jsonencode({ statusCode = 200, revision = var.revision }) }
}

resource "aws_api_gateway_method_response" "cors" {
  rest_api_id         = aws_api_gateway_rest_api.shop.id
  resource_id         = aws_api_gateway_resource.orders.id
  http_method         = aws_api_gateway_method.cors.http_method
  status_code         = "200"
  response_models     = { "application/json" = local.first ? "Empty" : "Error" }
  response_parameters = { "method.response.header.Access-Control-Allow-Origin" = local.first }
}

resource "aws_api_gateway_integration_response" "cors" {
  rest_api_id         = aws_api_gateway_rest_api.shop.id
  resource_id         = aws_api_gateway_resource.orders.id
  http_method         = aws_api_gateway_integration.cors.http_method
  status_code         = aws_api_gateway_method_response.cors.status_code
  response_parameters = { "method.response.header.Access-Control-Allow-Origin" = local.first ? "'*'" : "'example.org'" }
  response_templates  = { "application/json" = "" }
}

resource "aws_api_gateway_vpc_link" "private" {
  name        = "private"
  description = "Revision ${var.revision}"
  target_arns = [aws_lb.private.arn]
  tags        = local.tags
}

resource "aws_api_gateway_method" "proxy" {
  rest_api_id        = aws_api_gateway_rest_api.shop.id
  resource_id        = aws_api_gateway_resource.proxy.id
  http_method        = "ANY"
  authorization      = "AWS_IAM"
  request_parameters = { "method.request.path.proxy" = true }
}

resource "aws_api_gateway_integration" "proxy" {
  rest_api_id             = aws_api_gateway_rest_api.shop.id
  resource_id             = aws_api_gateway_resource.proxy.id
  http_method             = aws_api_gateway_method.proxy.http_method
  type                    = "HTTP_PROXY"
  integration_http_method = "ANY"
  uri                     = "http://${aws_lb.private.dns_name}/v${var.revision}/{proxy}"
  connection_type         = "VPC_LINK"
  connection_id           = aws_api_gateway_vpc_link.private.id
  request_parameters      = { "integration.request.path.proxy" = "method.request.path.proxy" }
  cache_key_parameters    = local.first ? [] : ["method.request.path.proxy"]
}

resource "aws_api_gateway_gateway_response" "denied" {
  rest_api_id         = aws_api_gateway_rest_api.shop.id
  response_type       = "UNAUTHORIZED"
  status_code         = local.first ? "401" : "403"
  response_templates  = { "application/json" = "{\"error\":$context.error.messageString}" }
  response_parameters = { "gatewayresponse.header.Access-Control-Allow-Origin" = "'*'" }
}

resource "aws_api_gateway_documentation_part" "shop" {
  rest_api_id = aws_api_gateway_rest_api.shop.id
  properties  = jsonencode({ description = "Revision ${var.revision}" })
  location {
    type = "API"
  }
}

resource "aws_api_gateway_documentation_version" "shop" {
  rest_api_id = aws_api_gateway_documentation_part.shop.rest_api_id
  version     = "1"
  description = "Revision ${var.revision}"
}

resource "aws_api_gateway_deployment" "shop" {
  rest_api_id = aws_api_gateway_rest_api.shop.id
  triggers    = local.tags
  depends_on  = [aws_api_gateway_integration.order, aws_api_gateway_integration.cors, aws_api_gateway_integration.proxy]

  lifecycle {
    create_before_destroy = true
  }
}

resource "aws_api_gateway_stage" "live" {
  rest_api_id           = aws_api_gateway_rest_api.shop.id
  deployment_id         = aws_api_gateway_deployment.shop.id
  stage_name            = "live"
  cache_cluster_enabled = true
  cache_cluster_size    = local.first ? "0.5" : "1.6"
  xray_tracing_enabled  = local.first
  variables             = { "revision${var.revision}" = "yes" }
  tags                  = local.tags
  depends_on            = [aws_api_gateway_account.main]

  access_log_settings {
    destination_arn = aws_cloudwatch_log_group.access.arn
    format          = local.log_format
  }
}

resource "aws_api_gateway_method_settings" "all" {
  rest_api_id = aws_api_gateway_rest_api.shop.id
  stage_name  = aws_api_gateway_stage.live.stage_name
  method_path = "*/*"

  settings {
    metrics_enabled       = true
    logging_level         = local.first ? "INFO" : "ERROR"
    throttling_rate_limit = 50
  }
}

resource "aws_api_gateway_domain_name" "regional" {
  domain_name              = "rest.example.org"
  regional_certificate_arn = local.certificate
  security_policy          = local.first ? "TLS_1_0" : "TLS_1_2"
  tags                     = local.tags

  endpoint_configuration {
    types = ["REGIONAL"]
  }
}

resource "aws_api_gateway_domain_name" "edge" {
  domain_name     = "edge.example.org"
  certificate_arn = local.certificate
}

resource "aws_api_gateway_base_path_mapping" "regional" {
  domain_name = aws_api_gateway_domain_name.regional.domain_name
  api_id      = aws_api_gateway_rest_api.shop.id
  stage_name  = aws_api_gateway_stage.live.stage_name
  base_path   = "v${var.revision}"
}

resource "aws_api_gateway_base_path_mapping" "edge" {
  domain_name = aws_api_gateway_domain_name.edge.domain_name
  api_id      = aws_api_gateway_rest_api.shop.id
  stage_name  = aws_api_gateway_stage.live.stage_name
}

resource "aws_api_gateway_api_key" "partner" {
  name    = "partner"
  enabled = local.first
  tags    = local.tags
}

resource "aws_api_gateway_usage_plan" "partner" {
  name = "partner"
  tags = local.tags

  api_stages {
    api_id = aws_api_gateway_rest_api.shop.id
    stage  = aws_api_gateway_stage.live.stage_name
    throttle {
      path        = "/{proxy+}/ANY"
      burst_limit = 5 * var.revision
      rate_limit  = 2
    }
  }
  quota_settings {
    limit  = 1000 * var.revision
    period = "DAY"
  }
  throttle_settings {
    burst_limit = 20
    rate_limit  = 10 * var.revision
  }
}

resource "aws_api_gateway_usage_plan_key" "partner" {
  usage_plan_id = aws_api_gateway_usage_plan.partner.id
  key_id        = aws_api_gateway_api_key.partner.id
  key_type      = "API_KEY"
}

data "aws_api_gateway_rest_api" "pets" {
  name       = "pets"
  depends_on = [aws_api_gateway_rest_api.pets]
}

data "aws_api_gateway_resource" "pets" {
  rest_api_id = data.aws_api_gateway_rest_api.pets.id
  path        = "/pets"
}

data "aws_api_gateway_api_key" "partner" {
  id = aws_api_gateway_api_key.partner.id
}

data "aws_api_gateway_api_keys" "all" {
  depends_on = [aws_api_gateway_api_key.partner]
}

data "aws_api_gateway_authorizer" "token" {
  rest_api_id   = aws_api_gateway_rest_api.shop.id
  authorizer_id = aws_api_gateway_authorizer.token.id
}

data "aws_api_gateway_authorizers" "all" {
  rest_api_id = aws_api_gateway_authorizer.token.rest_api_id
}

data "aws_api_gateway_domain_name" "regional" {
  domain_name = aws_api_gateway_domain_name.regional.id
}

data "aws_api_gateway_vpc_link" "private" {
  name = aws_api_gateway_vpc_link.private.name
}
