# From the top of the source: docker build -f deploy/Dockerfile -t fastrq-embedded .
FROM golang:1.26 AS build
WORKDIR /source
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o /out/ ./cmd/fastrq-embedded && mkdir /data

FROM scratch
COPY --from=build /out/fastrq-embedded /bin/
# For --url rediss://
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build --chown=65532:65532 /data /data
USER 65532:65532
# These addresses are beyond loopback, so the server starts only with a password.
ENV FASTRQ_DIR=/data FASTRQ_LISTEN=:6379 FASTRQ_HTTP=:8080
VOLUME /data
EXPOSE 6379 8080
ENTRYPOINT ["/bin/fastrq-embedded"]
CMD ["serve"]
