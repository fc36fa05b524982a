up:
	aws ec2 create-vpc --cidr-block 10.0.0.0/16 --query Vpc.VpcId --output text >> vpcs

down:
	for id in $$(cat vpcs); do aws ec2 delete-vpc --vpc-id "$$id" || exit; done; rm -f vpcs
