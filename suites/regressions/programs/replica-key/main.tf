resource "aws_kms_key" "primary" {
  multi_region = true
}

resource "aws_kms_replica_key" "london" {
  region          = "eu-west-2"
  primary_key_arn = aws_kms_key.primary.arn
}
